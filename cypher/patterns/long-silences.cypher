// Silences of at least min_s between two utterances. Time that nobody observed is not silence.
// Needs: durations
// Compare: count
// :params {study: "demo", recording: null, start_s: 0, end_s: 1e9, min_s: 10, occurrences: false}
MATCH (:Study {teamdb_key: $study})-[:HAS_RECORDING]->(r)
WHERE $recording IS NULL OR r.name = $recording
WITH r WHERE 'durations' IN r.shows
CALL (r) {
  MATCH (r)<-[:TOOK_PART_IN]-()-[:SAID]->(u)-[follows:FOLLOWS]->(held)
  WHERE follows.offset_s >= $min_s AND $start_s <= held.end_s < $end_s
  RETURN count(*) AS count, round(sum(follows.offset_s), 3) AS total_s, max(follows.offset_s) AS longest_s,
         collect(CASE WHEN $occurrences
           THEN {start_s: held.end_s, end_s: u.start_s, ended_by: u.member, text: [held.text, u.text]} END) AS occurrences
}
RETURN r.name AS recording, count, total_s, longest_s, occurrences
ORDER BY recording
