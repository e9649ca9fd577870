// Deletes a study that has no recordings left. Parameters: study.
MATCH (study:Study {teamdb_key: $study})
WHERE NOT (study)-[:HAS_RECORDING]->(:Recording {study: $study})
DETACH DELETE study
