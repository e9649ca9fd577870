"""Writing recordings into the graph, and telling what that would lose."""
