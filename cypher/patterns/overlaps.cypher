// Speech begun while another member holds the floor: between, if the floor then changes hands, and within, if it does not.
// Needs: overlaps
// Compare: count
// :params {study: "demo", recording: null, start_s: 0, end_s: 1e9, per: "member", occurrences: false}
MATCH (:Study {teamdb_key: $study})-[:HAS_RECORDING]->(r)
WHERE $recording IS NULL OR r.name = $recording
WITH r WHERE 'overlaps' IN r.shows
UNWIND ['between', 'within'] AS kind
CALL (r, kind) {
  MATCH (m:Member)-[:TOOK_PART_IN]->(r)
  OPTIONAL MATCH (m)-[:SAID]->(u)-[follows:FOLLOWS]->(held)
  WHERE follows.offset_s < 0 AND $start_s <= u.start_s < $end_s AND held.member <> m.name
    AND (u.end_s > held.end_s) = (kind = 'between')
  RETURN CASE WHEN $per = 'member' OR m.role IS NULL THEN m.name END AS member, m.role AS role, count(u) AS count,
         round(sum(CASE kind WHEN 'between' THEN held.end_s ELSE u.end_s END - u.start_s), 3) AS total_s,
         collect(CASE WHEN $occurrences AND u IS NOT NULL
           THEN {start_s: u.start_s, end_s: u.end_s, text: [held.text, u.text]} END) AS occurrences
}
RETURN r.name AS recording, member, role, kind, count, total_s, occurrences
ORDER BY recording, role, member, kind
