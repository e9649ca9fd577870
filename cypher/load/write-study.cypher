// Makes or updates a study and links recordings to it. Parameters: study, properties, recordings.
MERGE (study:Study {teamdb_key: $study})
SET study += $properties
WITH study
UNWIND $recordings AS name
MATCH (r:Recording {teamdb_key: [$study, name]})
MERGE (study)-[:HAS_RECORDING]->(r)
