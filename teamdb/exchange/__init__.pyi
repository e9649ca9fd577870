from .exports import export as export
from .notebooks import py2neo_graph as py2neo_graph
from .notebooks import py2neo_subgraph as py2neo_subgraph
from .tidy import tables as tables
