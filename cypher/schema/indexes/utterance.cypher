// Finds one recording's utterances without a scan.
CREATE INDEX teamdb_utterance IF NOT EXISTS FOR (n:Utterance) ON (n.study, n.recording)
