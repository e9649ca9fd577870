// How much one study holds. Parameters: study.
MATCH (:Study {teamdb_key: $study})-[:HAS_RECORDING]->(r:Recording)
CALL (r) {
  MATCH (m:Member)-[:TOOK_PART_IN]->(r)
  RETURN count(m) AS members, sum(COUNT { (m)-[:SAID]->() }) AS utterances, sum(COUNT { (m)-[:HAS_STATE]->() }) AS states
}
RETURN count(r) AS recordings, count(DISTINCT r.team) AS teams, sum(members) AS members,
       sum(utterances) AS utterances, sum(states) AS states, round(sum(r.duration_s) / 3600.0, 1) AS hours,
       COUNT { (:Study {teamdb_key: $study})-[:HAS_MODEL]->() } AS models
