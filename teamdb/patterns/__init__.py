"""Interaction patterns. Cypher finds and counts, and the modules here test."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
