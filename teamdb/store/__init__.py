"""The Neo4j side of teamdb: the local server, the connection, the schema, and what is kept there."""
