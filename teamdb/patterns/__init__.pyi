from .contrasts import contrast as contrast
from .finding import pattern as pattern
from .finding import patterns as patterns
