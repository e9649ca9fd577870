"""Learning from time-expanded graphs.

`tensors`, `encoder`, `models`, `objective`, `trainer`, `ensemble`, `protocol` and `scores` work on tensors alone and
need no database. The other modules join them to it.
"""

from typing import TYPE_CHECKING

from teamdb import lazy

if TYPE_CHECKING:
    from teamdb.learn.archive import read_tensors
    from teamdb.learn.comparison import compare
    from teamdb.learn.leaders import leader_vs_rest
    from teamdb.learn.materialize import graph, graphs
    from teamdb.learn.prediction import predict
    from teamdb.learn.training import train

__all__ = ["compare", "graph", "graphs", "leader_vs_rest", "predict", "read_tensors", "train"]
__getattr__ = lazy.exports(
    __name__,
    {
        "compare": "comparison",
        "leader_vs_rest": "leaders",
        "graph": "materialize",
        "graphs": "materialize",
        "predict": "prediction",
        "read_tensors": "archive",
        "train": "training",
    },
)
