// Closed-loop candidates: A speaks, B answers within within_s, and A comes back within within_s.
// read_back counts those where B repeats one of A's words of four letters or more. Neither proves an order was confirmed.
// Compare: count
// :params {study: "demo", recording: null, start_s: 0, end_s: 1e9, per: "role", within_s: 3, occurrences: false}
MATCH (:Study {teamdb_key: $study})-[:HAS_RECORDING]->(r)
WHERE $recording IS NULL OR r.name = $recording
CALL (r) {
  MATCH (r)<-[:TOOK_PART_IN]-(a)-[:TOOK_TURN]->(x)-[:NEXT_TURN]->(y)-[:NEXT_TURN]->(z)
  WHERE z.member = a.name AND $start_s <= y.start_s < $end_s
    AND y.end_s >= x.end_s AND y.start_s - x.end_s <= $within_s AND z.start_s - y.end_s <= $within_s
  MATCH (b)-[:TOOK_TURN]->(y)
  WITH a, b, x, y, z,
       [text IN [x.text, y.text]
        | split(reduce(plain = toLower(text), mark IN split('.,?!;:"', '') | replace(plain, mark, '')), ' ')] AS words
  RETURN a, b, CASE WHEN 'text' IN r.shows
                 THEN coalesce(any(word IN words[1] WHERE size(word) >= 4 AND word IN words[0]), false) END AS read_back,
         CASE WHEN $occurrences
           THEN {recording: r.name, start_s: x.start_s, end_s: z.end_s, text: [x.text, y.text, z.text]} END AS occurrence
}
WITH CASE $per WHEN 'role' THEN coalesce(a.role, a.name) ELSE a.name END AS sender,
     CASE $per WHEN 'role' THEN coalesce(b.role, b.name) ELSE b.name END AS receiver,
     count(*) AS count, count(read_back) AS with_text, sum(toInteger(read_back)) AS read_back, collect(occurrence) AS occurrences
RETURN sender, receiver, count, CASE WHEN with_text = count THEN read_back END AS read_back,
       CASE WHEN with_text < count THEN 'the source has no text' END AS reason, occurrences
ORDER BY count DESC, sender, receiver
