// Silences between utterances: a pause if the same member resumes, and a gap if the speaker changes.
// Needs: durations
// Compare: count, median_s
// :params {study: "demo", recording: null, start_s: 0, end_s: 1e9, occurrences: false}
MATCH (:Study {teamdb_key: $study})-[:HAS_RECORDING]->(r)
WHERE $recording IS NULL OR r.name = $recording
WITH r WHERE 'durations' IN r.shows
UNWIND ['gap', 'pause'] AS kind
CALL (r, kind) {
  MATCH (r)<-[:TOOK_PART_IN]-(m)-[:SAID]->(u)-[follows:FOLLOWS]->(held)
  WHERE follows.offset_s > 0 AND $start_s <= u.start_s < $end_s AND (held.member = m.name) = (kind = 'pause')
  RETURN count(*) AS count, round(sum(follows.offset_s), 3) AS total_s, percentileCont(follows.offset_s, 0.5) AS median_s,
         collect(CASE WHEN $occurrences THEN {start_s: held.end_s, end_s: u.start_s, text: [held.text, u.text]} END) AS occurrences
}
RETURN r.name AS recording, kind, count, total_s, median_s, occurrences
ORDER BY recording, kind
