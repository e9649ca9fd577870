"""Finding, decoding and measuring audio."""
