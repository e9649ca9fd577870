from .comparison import compare as compare
from .data.archive import read_tensors as read_tensors
from .leader_study import leader_vs_rest as leader_vs_rest
from .materialize import graph as graph
from .materialize import graphs as graphs
from .prediction import predict as predict
from .training import train as train
