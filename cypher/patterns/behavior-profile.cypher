// How each member's measured speech divides among the behavior classes.
// Needs: behaviors
// Compare: share
// :params {study: "demo", recording: null, start_s: 0, end_s: 1e9, per: "member"}
MATCH (:Study {teamdb_key: $study})-[:HAS_RECORDING]->(r)
WHERE $recording IS NULL OR r.name = $recording
WITH r, COLLECT { MATCH (:Study {teamdb_key: $study})-[:HAS_BEHAVIOR]->(b) RETURN b.name } AS behaviors
WHERE 'behaviors' IN r.shows
CALL (r) {
  MATCH (m:Member)-[:TOOK_PART_IN]->(r)
  MATCH (m)-[:HAS_STATE]->(s) WHERE s.behavior <> 'Silent' AND $start_s <= s.start_s < $end_s
  RETURN CASE WHEN $per = 'member' OR m.role IS NULL THEN m.name END AS member, m.role AS role, collect(s.behavior) AS shown
}
UNWIND behaviors AS behavior
WITH *, size([one IN shown WHERE one = behavior]) AS windows
RETURN r.name AS recording, member, role, behavior, windows, 1.0 * windows / size(shown) AS share
ORDER BY recording, role, member, behavior
