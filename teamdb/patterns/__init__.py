"""Interaction patterns. Cypher finds and counts, and the modules here test."""

from typing import TYPE_CHECKING

from teamdb import lazy

if TYPE_CHECKING:
    from teamdb.patterns.contrasts import contrast
    from teamdb.patterns.finding import pattern, patterns

__all__ = ["contrast", "pattern", "patterns"]
__getattr__ = lazy.exports(__name__, {"contrast": "contrasts", "pattern": "finding", "patterns": "finding"})
