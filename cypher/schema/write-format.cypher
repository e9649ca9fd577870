// Marks the database as set up. Parameters: format.
MERGE (store:TeamdbStore {teamdb_key: 'store'})
ON CREATE SET store.format = $format
