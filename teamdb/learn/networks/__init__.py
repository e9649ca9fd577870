"""The graph networks, and the loop that trains many of them as one stack."""
