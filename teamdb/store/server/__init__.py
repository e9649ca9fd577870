"""teamdb's own Neo4j server: its jars, its folder and its process."""
