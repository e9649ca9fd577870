// Each member's seconds of speech, and their share of the team's.
// Compare: share
// Team: largest
// :params {study: "demo", recording: null, start_s: 0, end_s: 1e9, per: "member"}
MATCH (:Study {teamdb_key: $study})-[:HAS_RECORDING]->(r)
WHERE $recording IS NULL OR r.name = $recording
CALL (r) {
  MATCH (m:Member)-[:TOOK_PART_IN]->(r)
  MATCH (m)-[:HAS_STATE]->(s) WHERE $start_s <= s.start_s < $end_s
  WITH CASE WHEN $per = 'member' OR m.role IS NULL THEN m.name END AS member, m.role AS role,
       sum(s.speech_s) AS speech_s, sum(s.utterances) AS utterances
  RETURN collect({member: member, role: role, speech_s: speech_s, utterances: utterances}) AS rows, sum(speech_s) AS total
}
UNWIND rows AS row
WITH r, row, total, 'durations' IN r.shows AS timed
RETURN r.name AS recording, row.member AS member, row.role AS role,
       CASE WHEN timed THEN round(row.speech_s, 3) END AS speech_s,
       CASE WHEN total > 0 THEN row.speech_s / total END AS share,
       row.utterances AS utterances,
       CASE WHEN NOT timed THEN 'the source has no durations' WHEN total = 0 THEN 'nobody speaks' END AS reason
ORDER BY recording, role, member
