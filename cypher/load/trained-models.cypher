// The models that learned from a recording. Parameters: study, recording.
MATCH (model:Model)-[:TRAINED_ON]->(:Recording {teamdb_key: [$study, $recording]})
WHERE model.teamdb_key IS NOT NULL
RETURN model.teamdb_key AS key
