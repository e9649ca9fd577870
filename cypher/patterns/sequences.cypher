// Three turns in a row: the floor returns to the first speaker (ABA), or passes on to a third (ABC).
// Compare: count
// :params {study: "demo", recording: null, start_s: 0, end_s: 1e9, per: "role", occurrences: false}
MATCH (:Study {teamdb_key: $study})-[:HAS_RECORDING]->(r)
WHERE $recording IS NULL OR r.name = $recording
CALL (r) {
  MATCH (r)<-[:TOOK_PART_IN]-(a)-[:TOOK_TURN]->(x)-[:NEXT_TURN]->(y)-[:NEXT_TURN]->(z) WHERE $start_s <= x.start_s < $end_s
  WITH r, a, y.member AS second, z.member AS third, count(*) AS count,
       collect(CASE WHEN $occurrences
         THEN {recording: r.name, start_s: x.start_s, end_s: z.end_s, text: [x.text, y.text, z.text]} END) AS found
  MATCH (r)<-[:TOOK_PART_IN]-(b {name: second})
  MATCH (r)<-[:TOOK_PART_IN]-(c {name: third})
  RETURN a, b, c, count, found
}
WITH CASE WHEN a = c THEN 'ABA' ELSE 'ABC' END AS sequence,
     CASE $per WHEN 'role' THEN coalesce(a.role, a.name) ELSE a.name END AS first,
     CASE $per WHEN 'role' THEN coalesce(b.role, b.name) ELSE b.name END AS second,
     CASE $per WHEN 'role' THEN coalesce(c.role, c.name) ELSE c.name END AS third,
     sum(count) AS count, collect(found) AS found
RETURN sequence, first, second, third, count, reduce(all = [], some IN found | all + some) AS occurrences
ORDER BY sequence, count DESC, first, second, third
