// Which of some studies have a recording of this name. Parameters: studies, recording.
UNWIND $studies AS study
MATCH (:Recording {teamdb_key: [study, $recording]})
RETURN study
