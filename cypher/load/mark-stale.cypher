// Marks the models that learned from a recording which is about to change. Parameters: study, recording.
MATCH (model:Model)-[:TRAINED_ON]->(:Recording {teamdb_key: [$study, $recording]})
WHERE model.teamdb_key IS NOT NULL
SET model.stale = true
