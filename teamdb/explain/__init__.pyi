from .evaluation import evaluate as evaluate
from .live import watch as watch
from .scenarios import what_if as what_if
from .suggestions import explain as explain
