"""A study's pattern report."""
