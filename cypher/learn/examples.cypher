// The recordings that a model learned from. Parameters: model (its teamdb_key).
MATCH (:Model {teamdb_key: $model})-[:TRAINED_ON]->(r:Recording)
RETURN r.name AS recording
