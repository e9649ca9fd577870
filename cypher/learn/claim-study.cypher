// Locks a study for this transaction, so that its models are replaced one at a time. Parameters: study.
MATCH (study:Study {teamdb_key: $study})
SET study.name = study.name
