"""Learning from time-expanded graphs.

`tensors`, `encoder`, `models`, `objective`, `trainer`, `ensemble`, `protocol` and `scores` work on tensors alone and
need no database. The other modules join them to it.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
