// Who takes the floor after whom. One speaker's consecutive utterances are one turn.
// Test: transitions without repeats
// Compare: count
// :params {study: "demo", recording: null, start_s: 0, end_s: 1e9, per: "role", occurrences: false}
MATCH (:Study {teamdb_key: $study})-[:HAS_RECORDING]->(r)
WHERE $recording IS NULL OR r.name = $recording
CALL (r) {
  MATCH (r)<-[:TOOK_PART_IN]-(a)-[:TOOK_TURN]->(x)-[:NEXT_TURN]->(y)<-[:TOOK_TURN]-(b) WHERE $start_s <= y.start_s < $end_s
  RETURN a, b, count(*) AS count,
         collect(CASE WHEN $occurrences THEN {start_s: x.start_s, end_s: y.end_s, text: [x.text, y.text]} END) AS occurrences
}
RETURN r.name AS recording, a.name AS source_member, b.name AS target_member,
       CASE $per WHEN 'role' THEN coalesce(a.role, a.name) ELSE a.name END AS source,
       CASE $per WHEN 'role' THEN coalesce(b.role, b.name) ELSE b.name END AS target,
       count, occurrences
ORDER BY recording, count DESC
