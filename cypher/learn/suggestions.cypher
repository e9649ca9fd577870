// A model's verified suggestions for a recording. Parameters: model (its teamdb_key), recording.
MATCH (:Recording {teamdb_key: [$model[0], $recording]})<-[:ABOUT]-(s:Suggestion {method: 'verified'})<-[:SUGGESTED]-(:Model {teamdb_key: $model})
RETURN properties(s) AS suggestion
ORDER BY s.segment_start_s, s.rank, s.t
