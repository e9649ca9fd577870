// Locks the format for this transaction, and gives it.
MATCH (store:TeamdbStore)
SET store.teamdb_key = store.teamdb_key
RETURN store.format AS format
