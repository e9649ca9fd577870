"""Counterfactual suggestions. The methods work on tensors alone; `explainer` and `retrieval` join them to Neo4j."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
