// A model's stored predictions for a recording. Parameters: model (its teamdb_key), recording.
MATCH (:Recording {teamdb_key: [$model[0], $recording]})<-[:ABOUT]-(p:Prediction)<-[:PREDICTED]-(:Model {teamdb_key: $model})
RETURN properties(p) AS prediction
ORDER BY p.scope DESC, p.start_s
