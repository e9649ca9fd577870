// Deletes a model with its folds, prefixes, predictions and suggestions. Parameters: model (its teamdb_key).
MATCH (model:Model {teamdb_key: $model})
CALL (model) {
  MATCH (model)-[:HAS_FOLD|EMBEDS|PREDICTED|SUGGESTED]->(n) WHERE n.teamdb_key IS NOT NULL
  DETACH DELETE n
}
DETACH DELETE model
