// The suggestions that recur across recordings, with the mean change that the model predicts for them.
// :params {study: "demo", recording: null, target: null, method: "verified"}
MATCH (:Study {teamdb_key: $study})-[:HAS_MODEL]->(model {stale: false})-[:SUGGESTED]->(s:Suggestion {method: $method})
WHERE ($recording IS NULL OR s.recording = $recording) AND ($target IS NULL OR model.target = $target)
RETURN model.target AS target, model.name AS model, coalesce(s.role, s.member) AS role, s.habit AS habit,
       count(s) AS moments, count(DISTINCT s.recording) AS recordings, avg(s.after - s.before) AS predicted_change
ORDER BY target, model, moments DESC, role, habit
