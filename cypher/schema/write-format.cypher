// Marks the database as set up in a format, unless it has a later one. Parameters: format.
MERGE (store:TeamdbStore {teamdb_key: 'store'})
WITH store WHERE coalesce(store.format, 0) < $format
SET store.format = $format
