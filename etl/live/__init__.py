"""Following a transcript while it grows."""
