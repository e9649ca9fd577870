// Gives the models that are still valid a fingerprint of all that they read. Parameters: models (key and fingerprint).
UNWIND $models AS row
MATCH (model:Model {teamdb_key: row.key})
SET model.fingerprint = row.fingerprint
