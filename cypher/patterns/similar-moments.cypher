// The moments most like a given one, by the cosine of a trained model's prefix embeddings.
// The moment is the rated segment of recording that holds start_s, up to end_s. The model is target's latest.
// Needs: model
// :params {study: "demo", recording: "simulated-01", start_s: 0, end_s: 1e9, target: null, limit: 10}
MATCH (study:Study {teamdb_key: $study})-[:HAS_MODEL]->(model {stale: false})
WHERE $target IS NULL OR model.target = $target
WITH study, model ORDER BY model.trained_at DESC LIMIT 1
MATCH (model)-[:HAS_FOLD]->(final {index: model.folds})
MATCH (:Recording {teamdb_key: [$study, $recording]})<-[:ABOUT]-(segment:Prediction {scope: 'segment'})<-[:PREDICTED]-(model)
WHERE segment.start_s <= $start_s < segment.end_s
WITH study, model, final, segment,
     toInteger(ceil((CASE WHEN $end_s < segment.end_s THEN $end_s ELSE segment.end_s END - segment.start_s) / study.window_s)) AS length
MATCH (given:Prefix {space: final.space, length: length}) WHERE given.recording = $recording AND given.t = segment.t
MATCH (other:Prefix {space: final.space, length: length}) WHERE other <> given
RETURN other.recording AS recording, other.start_s AS start_s, other.start_s + length * study.window_s AS end_s,
       2 * vector.similarity.cosine(given.embedding, other.embedding) - 1 AS similarity,
       other.outcome AS outcome, model.target AS target
ORDER BY similarity DESC, recording, start_s
LIMIT $limit
