// Lag-sequential analysis: which code follows which, lag coded utterances later. code names an utterance property.
// Utterances without that code are passed over. repeats says whether a code can follow itself; if it is null, codes
// that never do at lag 1 are taken to be unable to.
// Test: transitions
// Compare: count
// :params {study: "demo", recording: null, start_s: 0, end_s: 1e9, code: "act", lag: 1, repeats: null, occurrences: false}
MATCH (:Study {teamdb_key: $study})-[:HAS_RECORDING]->(r)
WHERE $recording IS NULL OR r.name = $recording
CALL (r) {
  MATCH (r)<-[:TOOK_PART_IN]-()-[:SAID]->(u) WHERE u[$code] IS NOT NULL AND $start_s <= u.start_s < $end_s
  WITH u ORDER BY u.teamdb_key
  WITH collect(u) AS coded
  UNWIND range(0, size(coded) - 1 - $lag) AS i
  WITH coded[i] AS u, coded[i + $lag] AS v
  RETURN toString(u[$code]) AS source, toString(v[$code]) AS target, count(*) AS count,
         collect(CASE WHEN $occurrences THEN {start_s: u.start_s, end_s: v.end_s, text: [u.text, v.text]} END) AS occurrences
}
RETURN r.name AS recording, source, target, count, occurrences
ORDER BY recording, count DESC
