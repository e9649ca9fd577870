// The names of the properties that a study's utterances have. Parameters: study, recording (null for all).
MATCH (:Study {teamdb_key: $study})-[:HAS_RECORDING]->(r)
WHERE $recording IS NULL OR r.name = $recording
MATCH (r)<-[:TOOK_PART_IN]-()-[:SAID]->(u)
UNWIND keys(u) AS name
RETURN DISTINCT name
