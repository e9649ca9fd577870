// What the others do in the window after the leader shows each behavior class.
// Needs: behaviors, leader
// Compare: share
// :params {study: "demo", recording: null, start_s: 0, end_s: 1e9, per: "role"}
MATCH (:Study {teamdb_key: $study})-[:HAS_RECORDING]->(r)
WHERE $recording IS NULL OR r.name = $recording
WITH r WHERE 'behaviors' IN r.shows
CALL (r) {
  MATCH (r)<-[:TOOK_PART_IN]-({leader: true})-[:HAS_STATE]->(s)-[:BROADCAST]->()-[:IDENTITY]->(next)<-[:HAS_STATE]-(m)
  WHERE s.behavior IS NOT NULL AND next.behavior IS NOT NULL AND NOT m.leader AND $start_s <= s.start_s < $end_s
  RETURN s.behavior AS leader_behavior, CASE $per WHEN 'role' THEN coalesce(m.role, m.name) ELSE m.name END AS other, next.behavior AS behavior
}
WITH leader_behavior, other, behavior, count(*) AS windows
WITH leader_behavior, other, collect([behavior, windows]) AS rows, sum(windows) AS total
UNWIND ['Silent'] + COLLECT { MATCH (:Study {teamdb_key: $study})-[:HAS_BEHAVIOR]->(b) RETURN b.name } AS behavior
WITH *, coalesce(head([row IN rows WHERE row[0] = behavior | row[1]]), 0) AS windows
RETURN leader_behavior, other, behavior, windows, 1.0 * windows / total AS share
ORDER BY leader_behavior, other, windows DESC, behavior
