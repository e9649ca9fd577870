// The sums over recordings' states, features and edges that a model's fingerprint holds in format 1. A migration checks
// them. Parameters: study, recordings; number, vector and category (property names of each kind).
UNWIND $recordings AS recording
MATCH (r:Recording {teamdb_key: [$study, recording]})
CALL (r) {
  MATCH (r)<-[:TOOK_PART_IN]-(:Member)-[:HAS_STATE]->(s)
  WITH properties(s) AS s, [(s)-[:BROADCAST|IDENTITY]->(to) | to.teamdb_key + 1] AS ends
  WITH s, reduce(sum = 0, end IN ends | sum + end * end % 1000003) AS mixed
  WITH s, reduce(sum = mixed, name IN $number |
         (31 * sum + coalesce(toInteger(1000 * toFloatOrNull(s[name]) % 1e9), toIntegerOrNull(s[name]), -1)) % 1000003) AS mixed
  WITH s, reduce(sum = mixed, name IN $vector |
         reduce(own = sum, byte IN coalesce(s[name][..16], []) | (31 * own + coalesce(toIntegerOrNull(byte), -1)) % 1000003)) AS mixed
  WITH [name IN $category | s[name]] AS levels, sum((mixed + 1) * (s.teamdb_key + 1)) AS total
  ORDER BY levels
  RETURN collect([levels, total]) AS totals
}
RETURN recording, totals
ORDER BY recording
