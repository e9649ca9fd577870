// Turns with at least min_s of speech.
// Needs: durations
// Compare: count
// :params {study: "demo", recording: null, start_s: 0, end_s: 1e9, per: "member", min_s: 60, occurrences: false}
MATCH (:Study {teamdb_key: $study})-[:HAS_RECORDING]->(r)
WHERE $recording IS NULL OR r.name = $recording
WITH r WHERE 'durations' IN r.shows
CALL (r) {
  MATCH (m:Member)-[:TOOK_PART_IN]->(r)
  OPTIONAL MATCH (m)-[:TOOK_TURN]->(turn) WHERE turn.speech_s >= $min_s AND $start_s <= turn.start_s < $end_s
  RETURN CASE WHEN $per = 'member' OR m.role IS NULL THEN m.name END AS member, m.role AS role,
         count(turn) AS count, round(sum(turn.speech_s), 3) AS total_s, max(turn.speech_s) AS longest_s,
         collect(CASE WHEN $occurrences THEN turn {.start_s, .end_s, text: [turn.text]} END) AS occurrences
}
RETURN r.name AS recording, member, role, count, total_s, longest_s, occurrences
ORDER BY recording, role, member
