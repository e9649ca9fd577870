// How soon each member takes the floor: their start minus the end of the speaker before. Negative is overlap.
// The earlier speaker must have begun at least 0.2 s before, and have stopped at most within_s before.
// Needs: durations
// Compare: median_s
// :params {study: "demo", recording: null, start_s: 0, end_s: 1e9, per: "member", within_s: 10}
MATCH (:Study {teamdb_key: $study})-[:HAS_RECORDING]->(r)
WHERE $recording IS NULL OR r.name = $recording
WITH r WHERE 'durations' IN r.shows
CALL (r) {
  MATCH (m:Member)-[:TOOK_PART_IN]->(r)
  OPTIONAL MATCH (m)-[:SAID]->(u)-[follows:FOLLOWS]->(held)
  WHERE $start_s <= u.start_s < $end_s AND follows.offset_s <= $within_s AND held.member <> m.name
    AND u.end_s > held.end_s AND round(u.start_s - held.start_s, 3) >= 0.2
  RETURN CASE WHEN $per = 'member' OR m.role IS NULL THEN m.name END AS member, m.role AS role, count(u) AS responses,
         percentileCont(follows.offset_s, 0.5) AS median_s, avg(follows.offset_s) AS mean_s,
         CASE WHEN count(u) > 1 THEN stDev(follows.offset_s) END AS sd_s
}
RETURN r.name AS recording, member, role, responses, median_s, mean_s, sd_s,
       CASE WHEN responses = 0 THEN 'never takes the floor from someone else' END AS reason
ORDER BY recording, role, member
