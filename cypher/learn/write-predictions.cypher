// Replaces a model's predictions for some recordings. A recording that has changed since it was read gets none.
// Parameters: model (its teamdb_key), digests (by recording name), rows.
MATCH (model:Model {teamdb_key: $model})
CALL (model) {
  MATCH (model)-[:PREDICTED]->(old:Prediction) WHERE old.recording IN keys($digests)
  DETACH DELETE old
}
UNWIND $rows AS row
MATCH (r:Recording {teamdb_key: [model.study, row.recording]}) WHERE r.digest = $digests[r.name]
CREATE (model)-[:PREDICTED]->(prediction:Prediction {teamdb_key: row.t, study: model.study})-[:ABOUT]->(r)
SET prediction += row
WITH r, collect(prediction) AS predictions
MATCH (r)<-[:TOOK_PART_IN]-()-[:HAS_STATE]->(state)
UNWIND [p IN predictions WHERE p.t = state.t AND p.scope = 'segment'] AS prediction
CREATE (prediction)-[:STARTS_AT]->(state)
