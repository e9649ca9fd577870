// Deletes the last nodes of a recording that is being watched, and brings its properties up to date. It gives no row,
// and does nothing, if someone else has changed the recording. Parameters: study, recording, digest, properties, ids.
MATCH (r:Recording {teamdb_key: [$study, $recording]})
SET r.study = $study
WITH r WHERE r.digest = $digest
SET r += $properties
WITH r
CALL () {
  UNWIND $ids AS id
  MATCH (n) WHERE elementId(n) = id AND n.study = $study AND n.recording = $recording
  DETACH DELETE n
}
RETURN r.name AS name
