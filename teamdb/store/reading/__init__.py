"""Reading studies, recordings and models out of the graph."""
