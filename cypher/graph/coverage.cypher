// What each recording's source can show, and its observed windows.
// Parameters: study, recording (null for all), windows (whether to list them).
MATCH (:Study {teamdb_key: $study})-[:HAS_RECORDING]->(r)
WHERE $recording IS NULL OR r.name = $recording
RETURN r.name AS recording,
       r.shows + CASE WHEN EXISTS { (r)<-[:TOOK_PART_IN]-({leader: true}) } THEN ['leader'] ELSE [] END AS shows,
       CASE WHEN $windows THEN COLLECT { MATCH (r)<-[:TOOK_PART_IN]-()-[:HAS_STATE]->(s) RETURN DISTINCT s.t } END AS observed
ORDER BY recording
