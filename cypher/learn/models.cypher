// A study's models, the latest first. Parameters: study.
MATCH (:Study {teamdb_key: $study})-[:HAS_MODEL]->(model:Model)
RETURN properties(model) AS model
ORDER BY model.trained_at DESC
