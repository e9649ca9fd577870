"""Counterfactual suggestions. `goal`, `edits`, `saliency`, `matching` and `example` work on tensors alone."""

from typing import TYPE_CHECKING

from teamdb import lazy

if TYPE_CHECKING:
    from teamdb.explain.suggestions import explain

__all__ = ["explain"]
__getattr__ = lazy.exports(__name__, {"explain": "suggestions"})
