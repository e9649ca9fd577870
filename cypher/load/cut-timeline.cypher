// Deletes the last nodes of a recording that is being watched, and brings its properties up to date.
// Neo4j does not promise that an id outlasts its transaction. So this gives no row, and does nothing, unless every id
// is still this recording's and nobody else has replaced it. Parameters: study, recording, digest, properties, gone, kept.
MATCH (r:Recording {teamdb_key: [$study, $recording]})
SET r.study = $study
WITH r, COLLECT {
  UNWIND $gone + $kept AS id
  MATCH (n) WHERE elementId(n) = id AND n.study = $study AND n.recording = $recording
  RETURN n
} AS found
WHERE r.digest = $digest AND size(found) = size($gone + $kept)
SET r += $properties
FOREACH (n IN found[..size($gone)] | DETACH DELETE n)
RETURN r.name AS name
