"""From checked rows to the graph of one recording."""
