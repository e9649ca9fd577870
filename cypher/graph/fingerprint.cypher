// Sums that move when a recording's states, their features or their edges are changed in Cypher.
// Parameters: study, recordings, features (property names).
UNWIND $recordings AS recording
MATCH (r:Recording {teamdb_key: [$study, recording]})
CALL (r) {
  MATCH (r)<-[:TOOK_PART_IN]-(:Member)-[:HAS_STATE]->(s)
  WITH properties(s) AS s, COUNT { (s)-[:BROADCAST]->() } + 1000 * COUNT { (s)-[:IDENTITY]->() } AS edges
  WITH s, reduce(sum = edges, name IN $features |
         (31 * sum + coalesce(toInteger(1000 * toFloatOrNull(s[name]) % 1e9), toIntegerOrNull(s[name]), -1)) % 1000003) AS mixed
  RETURN sum((mixed + 1) * (s.teamdb_key + 1)) AS total
}
RETURN recording, total
ORDER BY recording
