// A study's models, the latest first. Parameters: study.
MATCH (:Study {teamdb_key: $study})-[:HAS_MODEL]->(model:Model)
RETURN properties(model) AS model,
       COLLECT { MATCH (model)-[:HAS_FOLD]->(fold:Fold) RETURN fold.held_out ORDER BY fold.index } AS held_out
ORDER BY model.trained_at DESC
