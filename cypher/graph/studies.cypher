// Every study that teamdb has loaded.
MATCH (study:Study) WHERE study.teamdb_key IS NOT NULL
RETURN properties(study) AS study
ORDER BY study.name
