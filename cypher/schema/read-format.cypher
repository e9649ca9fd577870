// The version of teamdb's format that this database holds. No row if teamdb has never written here.
MATCH (store:TeamdbStore {teamdb_key: 'store'})
RETURN store.format AS format
