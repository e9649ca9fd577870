"""Learning from time-expanded graphs.

`tensors`, `encoder`, `layers`, `models`, `objective`, `trainer`, `ensemble`, `protocol` and `scores` work on tensors
alone and need nothing but PyTorch. The other modules join them to the database.
"""

from typing import TYPE_CHECKING

from teamdb import lazy

if TYPE_CHECKING:
    from teamdb.learn.archive import read_tensors
    from teamdb.learn.materialize import graph, graphs
    from teamdb.learn.prediction import predict
    from teamdb.learn.training import train

__all__ = ["graph", "graphs", "predict", "read_tensors", "train"]
__getattr__ = lazy.exports(
    __name__,
    {
        "graph": "materialize",
        "graphs": "materialize",
        "predict": "prediction",
        "read_tensors": "archive",
        "train": "training",
    },
)
