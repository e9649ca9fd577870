"""Counterfactual suggestions. `methods` and `editing` work on tensors alone, and the rest joins them to Neo4j."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
