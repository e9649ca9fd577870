// How evenly a team shares the talk, and how the talk flows.
//   gini: inequality of speech time, from 0 to (n - 1) / n, silent members included.
//   turn_taking_index: (turns - 1) / (utterances - 1).
//   burstiness: (sd - mean) / (sd + mean) of the waits from one utterance's start to the next; -1 is perfectly even.
//   centralization: of who ever takes the floor from whom; 1 is a star, 0 a ring or everyone with everyone.
//   weighted_centralization: the same with each link weighted by how often it is used.
// Compare: gini, turn_taking_index, burstiness, weighted_centralization
// :params {study: "demo", recording: null, start_s: 0, end_s: 1e9}
MATCH (:Study {teamdb_key: $study})-[:HAS_RECORDING]->(r)
WHERE $recording IS NULL OR r.name = $recording
CALL (r) {
  MATCH (m:Member)-[:TOOK_PART_IN]->(r)
  MATCH (m)-[:HAS_STATE]->(s) WHERE $start_s <= s.start_s < $end_s
  WITH m, sum(s.speech_s) AS speech_s, sum(s.utterances) AS begun
  RETURN collect(m.name) AS names, collect(speech_s) AS speech, sum(speech_s) AS total, sum(begun) AS begun
}
CALL (r) {
  MATCH (r)<-[:TOOK_PART_IN]-()-[:SAID]->(u)-[:NEXT]->(v) WHERE $start_s <= u.start_s AND v.start_s < $end_s
  WITH v.start_s - u.start_s AS wait, u.member <> v.member AS changes
  RETURN count(*) AS steps, sum(toInteger(changes)) AS changes, avg(wait) AS mean, stDevP(wait) AS sd
}
CALL (r) {
  MATCH (r)<-[:TOOK_PART_IN]-(a)-[:TOOK_TURN]->(x)-[:NEXT_TURN]->(y) WHERE $start_s <= y.start_s < $end_s
  WITH a.name AS a, y.member AS b, count(*) AS uses
  UNWIND [[a, b], [b, a]] AS link
  WITH link[0] AS name, count(DISTINCT link[1]) AS degree, sum(uses) AS strength
  RETURN max(degree) AS top_degree, sum(degree) AS degrees, max(strength) AS top_strength, sum(strength) AS strengths
}
WITH *, size(names) AS n
WITH r, n,
     CASE WHEN total > 0
       THEN reduce(sum = 0.0, x IN speech | sum + reduce(own = 0.0, y IN speech | own + abs(x - y))) / (2 * n * total)
     END AS gini,
     CASE WHEN steps > 0 THEN 1.0 * changes / steps WHEN begun > 0 THEN 0.0 END AS turn_taking_index,
     CASE WHEN steps > 1 AND mean > 0 THEN (sd - mean) / (sd + mean) END AS burstiness,
     CASE WHEN n > 2 AND strengths > 0 THEN 1.0 * (n * top_degree - degrees) / ((n - 1) * (n - 2)) END AS centralization,
     CASE WHEN n > 2 AND strengths > 0 THEN 2.0 * (n * top_strength - strengths) / ((n - 2) * strengths) END AS weighted_centralization
RETURN r.name AS recording, gini, turn_taking_index, burstiness, centralization, weighted_centralization,
       CASE WHEN NOT 'durations' IN r.shows THEN 'the source has no durations'
            WHEN gini IS NULL OR burstiness IS NULL THEN 'too few utterances'
            WHEN centralization IS NULL THEN 'centralization needs three members and a change of speaker' END AS reason
ORDER BY recording
