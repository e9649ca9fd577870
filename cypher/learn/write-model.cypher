// Stores a model with its folds. It is stale from the start if a recording changed while it was training.
// Parameters: model (its teamdb_key), properties, folds (lists of properties), digests (by recording name).
MATCH (study:Study {teamdb_key: $model[0]})
CREATE (study)-[:HAS_MODEL]->(model:Model {teamdb_key: $model})
SET model += $properties, model.trained_at = datetime.realtime()
WITH model
CALL (model) {
  UNWIND $folds AS row
  CREATE (model)-[:HAS_FOLD]->(fold:Fold {teamdb_key: row.index})
  SET fold += row
}
CALL (model) {
  UNWIND keys($digests) AS name
  MATCH (r:Recording {teamdb_key: [$model[0], name]})
  CREATE (model)-[:TRAINED_ON]->(r)
  RETURN count(CASE WHEN r.digest = $digests[name] THEN r END) AS unchanged, count(r) AS recordings
}
SET model.stale = unchanged < size(keys($digests))
RETURN recordings
