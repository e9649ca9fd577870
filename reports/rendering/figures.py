"""The look that all charts share, and a Matplotlib figure as inline SVG."""

import io
import textwrap
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

import matplotlib
from markupsafe import Markup
from matplotlib.figure import Figure

Arguments = ParamSpec("Arguments")

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE = "#0072b2"
ORANGE = "#e69f00"
GREEN = "#009e73"
VERMILION = "#d55e00"

# From the darkest to the palest.
INK = "#1c2733"
MUTED = "#566372"
GREY = "#aab4bf"
FAINT = "#e3e8ed"

# Where a figure has a panel for each model or recording.
PANELS_ACROSS = 3

_STYLE: Any = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 9.5,
    "text.color": INK,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.axisbelow": True,
    "xtick.color": MUTED,
    "ytick.color": INK,
    "ytick.major.size": 0,
    "grid.color": FAINT,
    "legend.frameon": False,
}


def chart(draw: Callable[Arguments, Figure]) -> Callable[Arguments, Markup]:
    """Draw in the shared style and give SVG. Text stays text, so the browser sets it in its own fonts."""

    @wraps(draw)
    def svg(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Markup:
        text = io.StringIO()
        # Ids must differ between the charts of a page, and the same page must come out the same again.
        style = _STYLE | {"svg.hashsalt": draw.__name__ + repr(keywords)}
        with matplotlib.rc_context(style), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
            draw(*arguments, **keywords).savefig(text, format="svg", metadata=no_metadata, transparent=True)
        drawn = text.getvalue()
        return Markup(drawn[drawn.index("<svg") :])

    return svg


def short(label: str, lines: int = 2, width: int = 22) -> str:
    """A label that fits the margin of a chart."""
    return "\n".join(textwrap.wrap(label, width, max_lines=lines, placeholder="…"))
