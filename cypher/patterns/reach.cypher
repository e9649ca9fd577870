// Who could have heard from whom, and how soon, along BROADCAST and IDENTITY edges.
// Of the windows in which source speaks, heard is the share in which target is there, and reached adds those that
// could be passed on to target within within_s. delay_s is the mean wait for the ones passed on.
// Compare: reached
// :params {study: "demo", recording: null, start_s: 0, end_s: 1e9, per: "member", within_s: 300}
MATCH (:Study {teamdb_key: $study})-[:HAS_RECORDING]->(r)
WHERE $recording IS NULL OR r.name = $recording
CALL (r) {
  MATCH (a:Member)-[:TOOK_PART_IN]->(r)
  WITH r, a, COUNT { (r)<-[:TOOK_PART_IN]-() } - 1 AS others
  CALL (a, others) {
    MATCH (a)-[:HAS_STATE]->(s {speaking: true}) WHERE $start_s <= s.start_s < $end_s
    RETURN count(s) AS spoke, collect(CASE WHEN COUNT { (s)-[:BROADCAST]->() } < others THEN s END) AS missed
  }
  // Only speech that somebody missed needs a search.
  CALL (a, missed) {
    UNWIND missed AS s
    CALL (s) {
      WITH s, s.start_s + $within_s AS deadline
      MATCH path = (s)-[:BROADCAST|IDENTITY*]->(x) WHERE all(state IN nodes(path) WHERE state.start_s <= deadline)
      RETURN DISTINCT x
    }
    WITH s, x.member AS name, min(x.start_s) - s.start_s AS delay_s
    WITH name, delay_s, EXISTS { (s)-[:BROADCAST]->({member: name}) } AS direct
    WITH name, count(*) AS reached, sum(toInteger(direct)) AS heard, sum(delay_s) AS waited_s
    RETURN collect({name: name, reached: reached, heard: heard, waited_s: waited_s}) AS searched
  }
  MATCH (b:Member)-[:TOOK_PART_IN]->(r) WHERE b <> a
  WITH a, b, spoke, spoke - size(missed) AS by_all, head([row IN searched WHERE row.name = b.name]) AS row
  RETURN CASE $per WHEN 'role' THEN coalesce(a.role, a.name) ELSE a.name END AS source,
         CASE $per WHEN 'role' THEN coalesce(b.role, b.name) ELSE b.name END AS target,
         sum(spoke) AS spoke, sum(by_all + coalesce(row.heard, 0)) AS heard,
         sum(by_all + coalesce(row.reached, 0)) AS reached, sum(row.waited_s) AS waited_s
}
RETURN r.name AS recording, source, target, spoke AS windows,
       CASE WHEN spoke > 0 THEN 1.0 * heard / spoke END AS heard,
       CASE WHEN spoke > 0 THEN 1.0 * reached / spoke END AS reached,
       CASE WHEN reached > heard THEN waited_s / (reached - heard) END AS delay_s,
       CASE WHEN spoke = 0 THEN 'the source never speaks' END AS reason
ORDER BY recording, source, target
