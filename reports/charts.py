"""The debrief's charts."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.ticker import FuncFormatter, MaxNLocator, MultipleLocator

from teamdb.reports.figures import BLUE, FAINT, INK, MUTED, VERMILION, chart, short
from teamdb.reports.words import clock, spaced
from teamdb.targets import Target

Row = Mapping[str, Any]

_WIDTH = 10
_TICKS_S = (1, 5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 86_400)


def _over_time(height: float, duration_s: float) -> tuple[Figure, Axes]:
    """Charts over time share their margins, so that they line up on the page."""
    figure = Figure((_WIDTH, height + 0.75))
    axes = figure.add_axes((0.17, 0.35 / (height + 0.75), 0.81, height / (height + 0.75)))
    axes.set_xlim(0, max(duration_s, 1))
    axes.xaxis.set_major_locator(MultipleLocator(next((s for s in _TICKS_S if duration_s / s <= 10), duration_s / 10)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda seconds, _: clock(seconds)))
    return figure, axes


def _legend(axes: Axes) -> None:
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, borderaxespad=0.2)


def _bars(axes: Axes, spans: Sequence[tuple[float, float]], y: float, half: float, **style: Any) -> None:
    """Many bars as one path, which keeps a long recording's SVG small."""
    corners = [[(a, y - half), (b, y - half), (b, y + half), (a, y + half), (a, y - half)] for a, b in spans]
    if corners:
        axes.add_artist(PathPatch(Path.make_compound_path(*(Path(c, closed=True) for c in corners)), lw=0, **style))


@chart
def timeline(
    members: Sequence[Row], utterances: Sequence[Row], moments: Sequence[Row], window_s: float, duration_s: float
) -> Figure:
    """A lane for each member, with their presence and their speech, and a number at each suggested moment."""
    figure, axes = _over_time(0.42 * len(members) + 0.2, duration_s)
    thinnest_s = duration_s / 1200
    for lane, member in enumerate(members):
        runs = ([t for _, t in run] for _, run in groupby(enumerate(member["present"]), lambda at: at[1] - at[0]))
        _bars(axes, [(run[0] * window_s, (run[-1] + 1) * window_s) for run in runs], lane, 0.38, color=FAINT)
        own = (row for row in utterances if row["member"] == member["name"])
        _bars(axes, [(u["start_s"], max(u["end_s"], u["start_s"] + thinnest_s)) for u in own], lane, 0.3, color=BLUE)
    lanes = {member["name"]: lane for lane, member in enumerate(members)}
    badge = {"boxstyle": "circle,pad=0.25", "facecolor": "#b34700", "edgecolor": "white"}
    for moment in moments:
        at = (moment["start_s"] + window_s / 2, lanes[moment["member"]])
        axes.text(
            *at, str(moment["number"]), color="white", size=8, weight="bold", ha="center", va="center", bbox=badge
        )
    axes.set_yticks(range(len(members)), [short(member["label"]) for member in members])
    axes.set_ylim(len(members) - 0.4, -0.6)
    axes.fill([], [], color=BLUE, label="speaking")
    axes.fill([], [], color=FAINT, label="present")
    _legend(axes)
    return figure


@chart
def ratings(target: Target, predictions: Sequence[Row], duration_s: float) -> Figure:
    """The prediction for each segment, with its interval or each class's probability, and the rating where known."""
    figure, axes = _over_time(max(1.9, 0.35 * len(target.classes)), duration_s)
    for row in predictions:
        span, fade = [(row["start_s"], row["end_s"])], 0.45 if row["partial"] else 1
        if target.classes:
            for lane, probability in enumerate(row["probabilities"]):
                _bars(axes, span, lane, 0.45 * probability, color=BLUE, alpha=0.75 * fade)
        else:
            middle, half = (row["low"] + row["high"]) / 2, (row["high"] - row["low"]) / 2
            _bars(axes, span, middle, half, color=BLUE, alpha=0.16 * fade)
            axes.plot(span[0], [row["expected"]] * 2, color=BLUE, lw=2.5, alpha=fade, solid_capstyle="butt")
            axes.update_datalim([(0, row["low"]), (0, row["high"])])
    if target.classes:
        axes.fill([], [], color=BLUE, alpha=0.75, label="predicted (thicker is likelier)")
        axes.set_yticks(range(len(target.classes)), [short(spaced(name)) for name in target.classes])
        axes.set_ylim(len(target.classes) - 0.5, -0.5)
    else:
        axes.plot([], [], color=BLUE, lw=2.5, label="predicted")
        axes.fill([], [], color=BLUE, alpha=0.16, lw=0, label="80% interval")
        axes.yaxis.set_major_locator(MaxNLocator(8, integer=bool(target.scale)))
        if target.scale:
            axes.set_ylim(target.scale[0] - 0.3, target.scale[1] + 0.3)
    if rated := [row for row in predictions if "rated" in row and row["rated"] in (target.classes or [row["rated"]])]:
        heights = [target.classes.index(row["rated"]) if target.classes else row["rated"] for row in rated]
        middles = [(row["start_s"] + row["end_s"]) / 2 for row in rated]
        axes.plot(middles, heights, "D", color=INK, mec="white", ms=7, label="rated")
    axes.grid(axis="y")
    _legend(axes)
    return figure


@chart
def comparison(sides: Mapping[str, Sequence[Row]], offsets: Sequence[int]) -> Figure:
    """Two time-expanded graphs side by side. A lane has a `label`, and `states` from offset to whether they speak.

    The lane that is `changed` is ringed at offset 0, with the broadcast edges that it has there.
    """
    lanes = max(map(len, sides.values()))
    figure = Figure((_WIDTH * 0.85, 0.3 * lanes + 0.75))
    for index, (title, members) in enumerate(sides.items()):
        height = 0.3 * lanes / figure.get_figheight()
        axes = figure.add_axes((0.2 + 0.5 * index, 0.32 / figure.get_figheight(), 0.28, height))
        for lane, member in enumerate(members):
            states = member["states"]
            axes.plot(offsets, [lane if at in states else float("nan") for at in offsets], color="#b9c2cc", lw=1)
            colours = [BLUE if speaking else "white" for speaking in states.values()]
            axes.scatter(list(states), [lane] * len(states), 70, colours, edgecolors=MUTED, linewidths=0.8, zorder=3)
            if member["changed"]:
                axes.scatter([0], [lane], 260, facecolors="none", edgecolors=VERMILION, linewidths=2, zorder=4)
                arrow = {"arrowstyle": "-|>", "color": VERMILION, "connectionstyle": "arc3,rad=0.4", "shrinkA": 8}
                for other, listener in enumerate(members if states.get(0) else ()):
                    if other != lane and 0 in listener["states"]:
                        axes.annotate("", (0, other), (0, lane), arrowprops={**arrow, "shrinkB": 4})
        axes.set_title(title, size=10, weight="bold")
        axes.set_yticks(range(len(members)), [short(member["label"], lines=1) for member in members])
        axes.set_xticks(offsets, ["here" if at == 0 else f"{at:+}" for at in offsets])
        axes.set(ylim=(lanes - 0.5, -0.6), xlim=(offsets[0] - 0.5, offsets[-1] + 0.5))
        axes.spines.bottom.set_visible(False)
        axes.tick_params(length=0)
    return figure
