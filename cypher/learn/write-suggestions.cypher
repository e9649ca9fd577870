// Replaces a model's suggestions for a recording by one method, unless the recording has changed since it was read.
// Parameters: model (its teamdb_key), recording, digest, method, rows.
MATCH (model:Model {teamdb_key: $model}), (r:Recording {teamdb_key: [$model[0], $recording]})
WHERE r.digest = $digest
CALL (model, r) {
  MATCH (model)-[:SUGGESTED]->(old:Suggestion {method: $method})-[:ABOUT]->(r)
  DETACH DELETE old
}
UNWIND $rows AS row
CREATE (model)-[:SUGGESTED]->(suggestion:Suggestion {teamdb_key: row.t, study: model.study})-[:ABOUT]->(r)
SET suggestion += row
WITH r, row, suggestion
CALL (r, row, suggestion) {
  MATCH (r)<-[:TOOK_PART_IN]-(:Member {name: row.member})-[:HAS_STATE]->(state {t: row.t})
  CREATE (suggestion)-[:CHANGES]->(state)
}
CALL (r, row, suggestion) {
  MATCH (:Recording {teamdb_key: [r.study, row.evidence_recording]})<-[:TOOK_PART_IN]-(m:Member {name: row.evidence_member})
  MATCH (m)-[:HAS_STATE]->(state {t: row.evidence_t})
  CREATE (suggestion)-[:EVIDENCE]->(state)
}
