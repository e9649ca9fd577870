// One fold of a model. Parameters: model (its teamdb_key), fold.
MATCH (:Model {teamdb_key: $model})-[:HAS_FOLD]->(fold:Fold {index: $fold})
RETURN fold.settings AS settings, fold.weights AS weights, fold.errors AS errors, fold.outcomes AS outcomes
