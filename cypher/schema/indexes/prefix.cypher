// Finds the prefixes of one length in one embedding space without a scan.
CREATE INDEX teamdb_prefix IF NOT EXISTS FOR (n:Prefix) ON (n.space, n.length)
