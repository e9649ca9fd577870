// Which behavior class a member shows in the window after each class. who limits it to one member or role.
// Needs: behaviors
// Test: transitions
// Compare: count
// :params {study: "demo", recording: null, start_s: 0, end_s: 1e9, who: null, repeats: true, occurrences: false}
MATCH (:Study {teamdb_key: $study})-[:HAS_RECORDING]->(r)
WHERE $recording IS NULL OR r.name = $recording
WITH r WHERE 'behaviors' IN r.shows
CALL (r) {
  MATCH (m:Member)-[:TOOK_PART_IN]->(r) WHERE $who IS NULL OR $who IN [m.name, m.role]
  MATCH (m)-[:HAS_STATE]->(s)-[:IDENTITY]->(next)
  WHERE s.behavior IS NOT NULL AND next.behavior IS NOT NULL AND $start_s <= s.start_s < $end_s
  RETURN m.name AS stratum, s.behavior AS source, next.behavior AS target, count(*) AS count,
         collect(CASE WHEN $occurrences
           THEN {member: m.name, start_s: s.start_s, end_s: next.start_s + r.window_s} END) AS occurrences
}
RETURN r.name AS recording, stratum, source, target, count, occurrences
ORDER BY recording, stratum, count DESC
