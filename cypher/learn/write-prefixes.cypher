// Stores a fold's prefix embeddings, unless another process has just done so.
// Parameters: model (its teamdb_key), fold, space, outcomes (all that occur), prefixes.
MATCH (model:Model {teamdb_key: $model})-[:HAS_FOLD]->(fold:Fold {index: $fold})
SET fold.space = $space
WITH model, fold WHERE fold.outcomes IS NULL
SET fold.outcomes = $outcomes
WITH model
UNWIND $prefixes AS row
CREATE (model)-[:EMBEDS]->(prefix:Prefix {
  teamdb_key: row.t, space: $space, fold: $fold, length: row.length, outcome: row.outcome,
  study: model.study, recording: row.recording, start_s: row.start_s, t: row.t
})
WITH prefix, row
// This stores 32-bit floats, half the size of a list's.
CALL db.create.setNodeVectorProperty(prefix, 'embedding', row.embedding)
