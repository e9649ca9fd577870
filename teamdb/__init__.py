"""Recordings of small teams as time-expanded graphs in Neo4j."""

from pathlib import Path

import lazy_loader

__version__ = "0.2.0.dev0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

# In a clone, etl, reports, cli and cypher lie beside this folder. The links to them in it are for editors and type
# checkers, and a clone on Windows may not have them.
_CLONE = Path(__file__).parents[1]
if (_CLONE / "cypher" / "schema").is_dir():
    __path__.append(str(_CLONE))
