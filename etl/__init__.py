"""From a study's files to its graph."""

from typing import TYPE_CHECKING

from teamdb import lazy

if TYPE_CHECKING:
    from teamdb.etl.loading import load
    from teamdb.etl.simulator.study import simulate

__all__ = ["load", "simulate"]
__getattr__ = lazy.exports(__name__, {"load": "loading", "simulate": "simulator.study"})
