"""The debrief's charts."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.ticker import FuncFormatter, MaxNLocator, MultipleLocator, PercentFormatter

from teamdb.reports.rendering.diagrams import network
from teamdb.reports.rendering.figures import BLUE, FAINT, GREEN, INK, MUTED, ORANGE, VERMILION, chart, short
from teamdb.reports.rendering.words import clock, spaced
from teamdb.targets import Target

Row = Mapping[str, Any]

# A chart over time is drawn wide and narrow. Each has its width in inches, and where its time axis starts and ends.
FRAMES = {"wide": (10, 0.17, 0.98), "narrow": (3.9, 0.27, 0.96)}
# What a lane shows: each mark's place in it, half its height, its colour and its name.
_MARKS = {
    "present": (0, 0.42, FAINT, "present"),
    "speaking": (0, 0.22, BLUE, "speaking"),
    "raised": (-0.35, 0.07, INK, "louder, rougher than usual"),
    "acting": (0.35, 0.07, GREEN, "action"),
}
_TICKS_S = (1, 5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 86_400)


def _over_time(height: float, duration_s: float, frame: str) -> tuple[Figure, Axes]:
    """Charts over time share their margins, so that they line up on the page."""
    width, left, right = FRAMES[frame]
    whole = height + (0.7 if frame == "wide" else 0.9)
    figure = Figure((width, whole))
    axes = figure.add_axes((left, (whole - height - 0.08) / whole, right - left, height / whole))
    axes.set_xlim(0, max(duration_s, 1))
    axes.xaxis.set_major_locator(
        MultipleLocator(next((s for s in _TICKS_S if duration_s / s <= width), duration_s / 3))
    )
    axes.xaxis.set_major_formatter(FuncFormatter(lambda seconds, _: clock(seconds)))
    return figure, axes


def _legend(figure: Figure, frame: str) -> None:
    figure.legend(loc="lower center", ncols=5 if frame == "wide" else 2, borderaxespad=0, labelspacing=0.2, fontsize=9)


def _lane_labels(axes: Axes, labels: Sequence[str], frame: str) -> None:
    axes.set_yticks(range(len(labels)), [short(label, width=22 if frame == "wide" else 13) for label in labels])


def _joined(spans: Iterable[tuple[float, float]], thinnest_s: float) -> list[tuple[float, float]]:
    """Spans in order of start, each wide enough to see, and as one where the gap between them is not."""
    joined: list[tuple[float, float]] = []
    for start, end in spans:
        end = max(end, start + thinnest_s)
        if joined and start - joined[-1][1] < thinnest_s / 2:
            start, end = joined[-1][0], max(end, joined.pop()[1])
        joined.append((start, end))
    return joined


def _bars(axes: Axes, spans: Sequence[tuple[float, float]], y: float, half: float, **style: Any) -> None:
    """Many bars as one path, which keeps a long recording's SVG small."""
    corners = [[(a, y - half), (b, y - half), (b, y + half), (a, y + half), (a, y - half)] for a, b in spans]
    if corners:
        axes.add_artist(PathPatch(Path.make_compound_path(*(Path(c, closed=True) for c in corners)), lw=0, **style))


@chart
def timeline(
    members: Sequence[Row],
    utterances: Sequence[Row],
    marked: Sequence[tuple[float, float]],
    window_s: float,
    duration_s: float,
    *,
    frame: str,
) -> Figure:
    """A lane for each member, with their presence, speech, voice and actions, and a band at each `marked` span."""
    figure, axes = _over_time(0.46 * len(members) + 0.1, duration_s, frame)
    thinnest_s = duration_s / (80 * FRAMES[frame][0])
    for lane, member in enumerate(members):
        own = ((u["start_s"], u["end_s"]) for u in utterances if u["member"] == member["name"])
        for name, (offset, half, colour, _) in _MARKS.items():
            spans = own if name == "speaking" else ((t * window_s, (t + 1) * window_s) for t in member[name])
            _bars(axes, _joined(spans, thinnest_s), lane + offset, half, color=colour)
    for start_s, end_s in marked:
        axes.axvspan(start_s, max(end_s, start_s + 2 * thinnest_s), color=VERMILION, alpha=0.22, lw=0)
    _lane_labels(axes, [member["label"] for member in members], frame)
    axes.set_ylim(len(members) - 0.45, -0.55)
    for name, (_, _, colour, label) in _MARKS.items():
        if any(member[name] for member in members):
            axes.fill([], [], color=colour, label=label)
    _legend(figure, frame)
    return figure


@chart
def ratings(target: Target, predictions: Sequence[Row], duration_s: float, *, frame: str) -> Figure:
    """The prediction for each segment, with its interval or each class's probability, and the rating where known."""
    predicts = any("low" in row for row in predictions)
    figure, axes = _over_time(max(1.7 if predicts else 0.8, 0.35 * len(target.classes)), duration_s, frame)
    for row in (row for row in predictions if "low" in row):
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
        axes.fill([], [], color=BLUE, alpha=0.75, label="predicted (thicker is likelier)" * predicts)
        _lane_labels(axes, list(map(spaced, target.classes)), frame)
        axes.set_ylim(len(target.classes) - 0.5, -0.5)
    else:
        axes.plot([], [], color=BLUE, lw=2.5, label="predicted" * predicts)
        axes.fill([], [], color=BLUE, alpha=0.16, lw=0, label="80% interval" * predicts)
        axes.yaxis.set_major_locator(MaxNLocator(8 if predicts else 3, integer=bool(target.scale)))
        if target.scale:
            axes.set_ylim(target.scale[0] - 0.3, target.scale[1] + 0.3)
    if rated := [row for row in predictions if "rated" in row and row["rated"] in (target.classes or [row["rated"]])]:
        heights = [target.classes.index(row["rated"]) if target.classes else row["rated"] for row in rated]
        middles = [(row["start_s"] + row["end_s"]) / 2 for row in rated]
        if not predicts:
            axes.hlines(heights, [row["start_s"] for row in rated], [row["end_s"] for row in rated], color=INK, lw=1)
        axes.plot(middles, heights, "D", color=INK, mec="white", ms=7, label="rated")
    axes.grid(axis="y")
    _legend(figure, frame)
    return figure


@chart
def expanded_graph(lanes: Sequence[Row], offsets: Sequence[int], *, of_voice: bool) -> Figure:
    """A time-expanded graph. A lane has a `label`, and `states` from offset to whether they speak.

    The lane that is `changed` is ringed at offset 0, and its broadcast edges there stand out from the others.
    """
    figure = Figure((4.2, 0.32 * len(lanes) + 0.35))
    axes = figure.add_axes((0.34, 0.3 / figure.get_figheight(), 0.65, 1 - 0.32 / figure.get_figheight()))
    curves: dict[bool, list[Path]] = {False: [], True: []}
    for lane, member in enumerate(lanes):
        states = member["states"]
        axes.plot(offsets, [lane if at in states else float("nan") for at in offsets], color="#b9c2cc", lw=1)
        colours = [BLUE if speaking else "white" for speaking in states.values()]
        axes.scatter(list(states), [lane] * len(states), 70, colours, edgecolors=MUTED, linewidths=0.8, zorder=3)
        for at, (other, listener) in product(filter(states.get, states), enumerate(lanes)):
            if other != lane and at in listener["states"]:
                bend = (at + 0.9 * (other - lane) / len(lanes) + 0.25 * np.sign(other - lane), (lane + other) / 2)
                curve = Path([(at, lane), bend, (at, other)], [Path.MOVETO, Path.CURVE3, Path.CURVE3])
                curves[member["changed"] and at == 0 and not of_voice].append(curve)
        if member["changed"]:
            axes.scatter([0], [lane], 260, facecolors="none", edgecolors=VERMILION, linewidths=2, zorder=4)
    for changed, own in curves.items():
        style = {"color": VERMILION, "lw": 1.5} if changed else {"color": BLUE, "lw": 0.6, "alpha": 0.45}
        axes.add_artist(PathPatch(Path.make_compound_path(*own), fill=False, **style))
    axes.set_yticks(range(len(lanes)), [short(member["label"], lines=1, width=19) for member in lanes])
    axes.set_xticks(offsets, ["here" if at == 0 else f"{at:+}" for at in offsets])
    axes.set(ylim=(len(lanes) - 0.5, -0.55), xlim=(offsets[0] - 0.6, offsets[-1] + 0.6))
    axes.spines.bottom.set_visible(False)
    axes.tick_params(length=0)
    return figure


@chart
def talk_shares(members: Sequence[Row], *, frame: str) -> Figure:
    """Each member's `share`, among the `others` of their role in other teams, and their own `earlier` ones."""
    width, left, right = FRAMES[frame]
    height = 0.42 * len(members) + (0.7 if frame == "wide" else 0.9)
    figure = Figure((width, height))
    axes = figure.add_axes((left, 1 - 0.42 * len(members) / height, right - left, 0.42 * len(members) / height))
    styles: dict[str, dict[str, Any]] = {
        "others": {"marker": "|", "ms": 13, "color": MUTED, "alpha": 0.45, "label": "other teams"},
        "earlier": {"marker": "^", "ms": 8, "color": ORANGE, "mec": INK, "mew": 0.5, "label": "this team, earlier"},
    }
    for name, style in styles.items():
        if points := [(share, lane) for lane, member in enumerate(members) for share in member[name]]:
            axes.plot(*zip(*points, strict=True), ls="", clip_on=False, **style)
    shares = [member["share"] for member in members]
    axes.plot(shares, range(len(members)), "o", ms=10, color=BLUE, mec="white", clip_on=False, label="this recording")
    _lane_labels(axes, [member["label"] for member in members], frame)
    axes.set(ylim=(len(members) - 0.5, -0.5), xlim=(0, None))
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.xaxis.set_major_locator(MaxNLocator(int(width) + 1, steps=[1, 2, 5, 10]))
    axes.tick_params(axis="y", pad=8)
    axes.grid(axis="y")
    _legend(figure, frame)
    return figure


@chart
def turn_network(table: pd.DataFrame, names: Sequence[str]) -> Figure:
    figure = Figure((3.9, 3))
    network(figure.add_axes((0.04, 0, 0.92, 1)), table.assign(z=np.inf), scale=0.8, names=names)
    return figure
