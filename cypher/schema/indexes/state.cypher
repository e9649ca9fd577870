// Finds one recording's states without a scan.
CREATE INDEX teamdb_state IF NOT EXISTS FOR (n:MemberState) ON (n.study, n.recording)
