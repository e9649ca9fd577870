"""Counterfactual suggestions. The methods work on tensors alone; `explainer` and `retrieval` join them to Neo4j."""

from typing import TYPE_CHECKING

from teamdb import lazy

if TYPE_CHECKING:
    from teamdb.explain.evaluation import evaluate
    from teamdb.explain.live import watch
    from teamdb.explain.scenarios import what_if
    from teamdb.explain.suggestions import explain

__all__ = ["evaluate", "explain", "watch", "what_if"]
__getattr__ = lazy.exports(
    __name__, {"evaluate": "evaluation", "explain": "suggestions", "watch": "live", "what_if": "scenarios"}
)
