// Finds one recording's members without a scan.
CREATE INDEX teamdb_member IF NOT EXISTS FOR (n:Member) ON (n.study, n.recording)
