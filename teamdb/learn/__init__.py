"""Learning from time-expanded graphs.

The modules here join learning to the database. The folders work on tensors alone, and each imports only those after
it: `validation`, `engine`, `models`, `networks`, `data`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
