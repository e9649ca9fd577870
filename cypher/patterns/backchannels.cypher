// Backchannel candidates: at most max_s of speech, wholly inside another member's.
// Needs: overlaps
// Compare: count
// :params {study: "demo", recording: null, start_s: 0, end_s: 1e9, per: "member", max_s: 1, occurrences: false}
MATCH (:Study {teamdb_key: $study})-[:HAS_RECORDING]->(r)
WHERE $recording IS NULL OR r.name = $recording
WITH r WHERE 'overlaps' IN r.shows
CALL (r) {
  MATCH (m:Member)-[:TOOK_PART_IN]->(r)
  OPTIONAL MATCH (m)-[:SAID]->(u)-[follows:FOLLOWS]->(held)
  WHERE follows.offset_s < 0 AND $start_s <= u.start_s < $end_s AND held.member <> m.name
    AND u.end_s <= held.end_s AND round(u.end_s - u.start_s, 3) <= $max_s
  RETURN CASE WHEN $per = 'member' OR m.role IS NULL THEN m.name END AS member, m.role AS role, count(u) AS count,
         collect(CASE WHEN $occurrences AND u IS NOT NULL
           THEN {start_s: u.start_s, end_s: u.end_s, to: held.member, text: [u.text]} END) AS occurrences
}
RETURN r.name AS recording, member, role, count, occurrences
ORDER BY recording, role, member
