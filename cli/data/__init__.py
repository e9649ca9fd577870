"""The commands that bring studies in, keep them and hand them on."""
