"""Counterfactual suggestions. The methods work on tensors alone; `explainer` and `retrieval` join them to Neo4j."""

from typing import TYPE_CHECKING

from teamdb import lazy

if TYPE_CHECKING:
    from teamdb.explain.evaluation import evaluate
    from teamdb.explain.scenarios import what_if
    from teamdb.explain.suggestions import explain

__all__ = ["evaluate", "explain", "what_if"]
__getattr__ = lazy.exports(__name__, {"evaluate": "evaluation", "explain": "suggestions", "what_if": "scenarios"})
