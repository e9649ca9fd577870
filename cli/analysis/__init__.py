"""The commands that find patterns, learn, explain and report."""
