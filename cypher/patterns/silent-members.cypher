// Members who stay silent while present: the share of their windows without speech, and their stretches of min_s or more.
// Compare: silent_share
// :params {study: "demo", recording: null, start_s: 0, end_s: 1e9, per: "member", min_s: 300, occurrences: false}
MATCH (:Study {teamdb_key: $study})-[:HAS_RECORDING]->(r)
WHERE $recording IS NULL OR r.name = $recording
CALL (r) {
  MATCH (m:Member)-[:TOOK_PART_IN]->(r)
  MATCH (m)-[:HAS_STATE]->(s) WHERE $start_s <= s.start_s < $end_s
  WITH m, s.t AS t, s.speaking AS speaking ORDER BY t
  WITH m, count(*) AS present, collect(CASE WHEN NOT speaking THEN t END) AS quiet
  // A stretch opens wherever the silent window before is not the previous window.
  WITH *, [i IN range(0, size(quiet)) WHERE i IN [0, size(quiet)] OR quiet[i] > quiet[i - 1] + 1] AS opens
  WITH *, [k IN range(1, size(opens) - 1)
           | {start_s: quiet[opens[k - 1]] * r.window_s, end_s: (quiet[opens[k] - 1] + 1) * r.window_s}] AS stretches
  WITH CASE WHEN $per = 'member' OR m.role IS NULL THEN m.name END AS member, m.role AS role,
       sum(present) AS present, sum(size(quiet)) AS quiet, collect(stretches) AS stretches
  RETURN member, role, present, quiet, reduce(all = [], own IN stretches | all + own) AS stretches
}
WITH *, [stretch IN stretches WHERE stretch.end_s - stretch.start_s >= $min_s] AS long
RETURN r.name AS recording, member, role, quiet = present AS never_speaks, 1.0 * quiet / present AS silent_share,
       reduce(most = 0.0, x IN stretches | CASE WHEN x.end_s - x.start_s > most THEN x.end_s - x.start_s ELSE most END) AS longest_s,
       size(long) AS count, CASE WHEN $occurrences THEN long ELSE [] END AS occurrences
ORDER BY recording, role, member
