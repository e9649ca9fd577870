// Overlapping takeovers: a member starts at least min_s before the speaker stops, and keeps the floor.
// Timing cannot show whether it was meant as an interruption.
// Needs: overlaps
// Compare: count
// :params {study: "demo", recording: null, start_s: 0, end_s: 1e9, per: "member", min_s: 0.5, occurrences: false}
MATCH (:Study {teamdb_key: $study})-[:HAS_RECORDING]->(r)
WHERE $recording IS NULL OR r.name = $recording
WITH r WHERE 'overlaps' IN r.shows
CALL (r) {
  MATCH (m:Member)-[:TOOK_PART_IN]->(r)
  OPTIONAL MATCH (m)-[:SAID]->(u)-[follows:FOLLOWS]->(held)
  WHERE follows.offset_s <= -$min_s AND $start_s <= u.start_s < $end_s AND held.member <> m.name AND u.end_s > held.end_s
  RETURN CASE WHEN $per = 'member' OR m.role IS NULL THEN m.name END AS member, m.role AS role, count(u) AS count,
         collect(CASE WHEN $occurrences AND u IS NOT NULL
           THEN {start_s: u.start_s, end_s: u.end_s, from: held.member, text: [held.text, u.text]} END) AS occurrences
}
RETURN r.name AS recording, member, role, count, occurrences
ORDER BY recording, role, member
