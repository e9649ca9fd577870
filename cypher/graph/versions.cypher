// What tells one version of a study's recordings and models from another. Parameters: study.
MATCH (study:Study {teamdb_key: $study})
RETURN COLLECT {
         MATCH (study)-[:HAS_RECORDING]->(r:Recording)
         RETURN r {.name, .digest, live: r.live IS NOT NULL} ORDER BY r.name
       } AS recordings,
       COLLECT {
         MATCH (study)-[:HAS_MODEL]->(model:Model)
         RETURN model {.target, .name, .stale, trained_at: toString(model.trained_at)} ORDER BY model.target, model.name
       } AS models
