"""The debrief's charts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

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
Span = tuple[float, float]


class Frame(NamedTuple):
    """A figure's width in inches, and the shares of it at which its horizontal axis starts and ends."""

    width: float
    left: float
    right: float


class _Mark(NamedTuple):
    """A kind of bar in a member's lane. Its offset from the middle and its height are in lanes."""

    offset: float
    half_height: float
    colour: str
    label: str


# A chart over time is drawn twice, and the page shows the one that fits the screen.
FRAMES = {"wide": Frame(10, 0.17, 0.98), "narrow": Frame(3.9, 0.27, 0.96)}
# The height in inches of what stands under the axes: the ticks and the legend.
_FOOT = {"wide": 0.7, "narrow": 0.9}
_MARKS = {
    "present": _Mark(0, 0.42, FAINT, "present"),
    "speaking": _Mark(0, 0.22, BLUE, "speaking"),
    "raised": _Mark(-0.35, 0.07, INK, "louder, rougher than usual"),
    "acting": _Mark(0.35, 0.07, GREEN, "action"),
}
_TICKS_S = (1, 5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 86_400)


def _over_time(height: float, duration_s: float, frame: str) -> tuple[Figure, Axes]:
    """Charts over time share their margins, so that they line up on the page."""
    width, left, right = FRAMES[frame]
    figure_height = height + _FOOT[frame]
    figure = Figure((width, figure_height))
    bottom = (figure_height - height - 0.08) / figure_height
    axes = figure.add_axes((left, bottom, right - left, height / figure_height))
    axes.set_xlim(0, max(duration_s, 1))
    # At most a tick to the inch.
    tick_s = next((step_s for step_s in _TICKS_S if duration_s / step_s <= width), duration_s / 3)
    axes.xaxis.set_major_locator(MultipleLocator(tick_s))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda seconds, _: clock(seconds)))
    return figure, axes


def _legend(figure: Figure, frame: str) -> None:
    figure.legend(loc="lower center", ncols=5 if frame == "wide" else 2, borderaxespad=0, labelspacing=0.2, fontsize=9)


def _lane_labels(axes: Axes, labels: Sequence[str], frame: str) -> None:
    width = 22 if frame == "wide" else 13
    axes.set_yticks(range(len(labels)), [short(label, width=width) for label in labels])


def _joined(spans: Iterable[Span], thinnest_s: float) -> list[Span]:
    """Spans in order of start, each wide enough to see, and as one where the gap between them is not."""
    joined: list[Span] = []
    for start_s, end_s in spans:
        end_s = max(end_s, start_s + thinnest_s)
        if joined and start_s - joined[-1][1] < thinnest_s / 2:
            last_start_s, last_end_s = joined[-1]
            joined[-1] = (last_start_s, max(end_s, last_end_s))
        else:
            joined.append((start_s, end_s))
    return joined


def _bars(axes: Axes, spans: Sequence[Span], y: float, half_height: float, **style: Any) -> None:
    """Many bars as one path, which keeps a long recording's SVG small."""
    low = y - half_height
    high = y + half_height
    outlines = [
        Path([(start, low), (end, low), (end, high), (start, high), (start, low)], closed=True) for start, end in spans
    ]
    if outlines:
        axes.add_artist(PathPatch(Path.make_compound_path(*outlines), lw=0, **style))


@chart
def timeline(
    members: Sequence[Row],
    utterances: Sequence[Row],
    marked: Sequence[Span],
    window_s: float,
    duration_s: float,
    *,
    frame: str,
) -> Figure:
    """A lane for each member, with their presence, speech, voice and actions, and a band at each `marked` span."""
    figure, axes = _over_time(0.46 * len(members) + 0.1, duration_s, frame)
    thinnest_s = duration_s / (80 * FRAMES[frame].width)
    for lane, member in enumerate(members):
        for name, mark in _MARKS.items():
            if name == "speaking":
                spans = [(line["start_s"], line["end_s"]) for line in utterances if line["member"] == member["name"]]
            else:
                spans = [(t * window_s, (t + 1) * window_s) for t in member[name]]
            _bars(axes, _joined(spans, thinnest_s), lane + mark.offset, mark.half_height, color=mark.colour)
    for start_s, end_s in marked:
        axes.axvspan(start_s, max(end_s, start_s + 2 * thinnest_s), color=VERMILION, alpha=0.22, lw=0)
    _lane_labels(axes, [member["label"] for member in members], frame)
    axes.set_ylim(len(members) - 0.45, -0.55)
    for name, mark in _MARKS.items():
        if any(member[name] for member in members):
            axes.fill([], [], color=mark.colour, label=mark.label)
    _legend(figure, frame)
    return figure


@chart
def ratings(target: Target, segments: Sequence[Row], duration_s: float, *, frame: str) -> Figure:
    """The prediction for each segment, with its interval or each class's probability, and the rating where known."""
    predicted = [segment for segment in segments if "low" in segment]
    least_height = 1.7 if predicted else 0.8
    figure, axes = _over_time(max(least_height, 0.35 * len(target.classes)), duration_s, frame)
    if target.classes:
        _predicted_classes(axes, target, predicted, frame)
    else:
        _predicted_numbers(axes, target, predicted)
    _rated(axes, target, segments, with_spans=not predicted)
    axes.grid(axis="y")
    _legend(figure, frame)
    return figure


def _strength(prediction: Row) -> float:
    """A segment that is shorter than those that the model learned from is drawn paler."""
    return 0.45 if prediction["partial"] else 1


def _predicted_classes(axes: Axes, target: Target, predictions: Sequence[Row], frame: str) -> None:
    for prediction in predictions:
        span = (prediction["start_s"], prediction["end_s"])
        for lane, probability in enumerate(prediction["probabilities"]):
            _bars(axes, [span], lane, 0.45 * probability, color=BLUE, alpha=0.75 * _strength(prediction))
    axes.fill([], [], color=BLUE, alpha=0.75, label="predicted (thicker is likelier)" if predictions else "")
    _lane_labels(axes, [spaced(name) for name in target.classes], frame)
    axes.set_ylim(len(target.classes) - 0.5, -0.5)


def _predicted_numbers(axes: Axes, target: Target, predictions: Sequence[Row]) -> None:
    for prediction in predictions:
        span = (prediction["start_s"], prediction["end_s"])
        low = prediction["low"]
        high = prediction["high"]
        strength = _strength(prediction)
        _bars(axes, [span], (low + high) / 2, (high - low) / 2, color=BLUE, alpha=0.16 * strength)
        axes.plot(span, [prediction["expected"]] * 2, color=BLUE, lw=2.5, alpha=strength, solid_capstyle="butt")
        axes.update_datalim([(0, low), (0, high)])
    axes.plot([], [], color=BLUE, lw=2.5, label="predicted" if predictions else "")
    axes.fill([], [], color=BLUE, alpha=0.16, lw=0, label="80% interval" if predictions else "")
    axes.yaxis.set_major_locator(MaxNLocator(8 if predictions else 3, integer=bool(target.scale)))
    if target.scale:
        axes.set_ylim(target.scale[0] - 0.3, target.scale[1] + 0.3)


def _rated(axes: Axes, target: Target, segments: Sequence[Row], *, with_spans: bool) -> None:
    """A diamond at each rating, and `with_spans` a line along its segment."""
    rated = [segment for segment in segments if "rated" in segment]
    if target.classes:
        rated = [segment for segment in rated if segment["rated"] in target.classes]
        heights = [target.classes.index(segment["rated"]) for segment in rated]
    else:
        heights = [segment["rated"] for segment in rated]
    if not rated:
        return
    starts_s = np.array([segment["start_s"] for segment in rated])
    ends_s = np.array([segment["end_s"] for segment in rated])
    if with_spans:
        axes.hlines(heights, starts_s, ends_s, color=INK, lw=1)
    axes.plot((starts_s + ends_s) / 2, heights, "D", color=INK, mec="white", ms=7, clip_on=False, label="rated")


@chart
def expanded_graph(lanes: Sequence[Row], offsets: Sequence[int], *, of_voice: bool) -> Figure:
    """A time-expanded graph. A lane has a `label`, and `states` from offset to whether they speak.

    The lane that is `changed` is ringed at offset 0, and its broadcast edges there stand out from the others.
    """
    height = 0.32 * len(lanes) + 0.35
    figure = Figure((4.2, height))
    axes = figure.add_axes((0.34, 0.3 / height, 0.65, 1 - 0.32 / height))
    plain_edges: list[Path] = []
    changed_edges: list[Path] = []
    for lane, member in enumerate(lanes):
        _states(axes, lane, member, offsets)
        for offset, speaks in member["states"].items():
            if speaks:
                is_changed = member["changed"] and offset == 0 and not of_voice
                edges = changed_edges if is_changed else plain_edges
                edges.extend(_broadcast_edges(lanes, lane, offset))
    axes.add_artist(PathPatch(Path.make_compound_path(*plain_edges), fill=False, color=BLUE, lw=0.6, alpha=0.45))
    axes.add_artist(PathPatch(Path.make_compound_path(*changed_edges), fill=False, color=VERMILION, lw=1.5))
    axes.set_yticks(range(len(lanes)), [short(member["label"], lines=1, width=19) for member in lanes])
    axes.set_xticks(offsets, ["here" if offset == 0 else f"{offset:+}" for offset in offsets])
    axes.set(ylim=(len(lanes) - 0.5, -0.55), xlim=(offsets[0] - 0.6, offsets[-1] + 0.6))
    axes.spines.bottom.set_visible(False)
    axes.tick_params(length=0)
    return figure


def _states(axes: Axes, lane: int, member: Row, offsets: Sequence[int]) -> None:
    """A member's dots, on a line that breaks where they are absent."""
    states = member["states"]
    axes.plot(offsets, [lane if offset in states else np.nan for offset in offsets], color="#b9c2cc", lw=1)
    colours = [BLUE if speaks else "white" for speaks in states.values()]
    axes.scatter(list(states), [lane] * len(states), 70, colours, edgecolors=MUTED, linewidths=0.8, zorder=3)
    if member["changed"]:
        axes.scatter([0], [lane], 260, facecolors="none", edgecolors=VERMILION, linewidths=2, zorder=4)


def _broadcast_edges(lanes: Sequence[Row], speaker_lane: int, offset: int) -> Iterator[Path]:
    """A curve to each other member who is present. Longer ones bend further, so that they stay apart."""
    for lane, listener in enumerate(lanes):
        if lane != speaker_lane and offset in listener["states"]:
            distance = lane - speaker_lane
            bend = (offset + 0.9 * distance / len(lanes) + 0.25 * np.sign(distance), (speaker_lane + lane) / 2)
            yield Path([(offset, speaker_lane), bend, (offset, lane)], [Path.MOVETO, Path.CURVE3, Path.CURVE3])


@chart
def talk_shares(members: Sequence[Row], *, frame: str) -> Figure:
    """Each member's `share`, among the `others` of their role in other teams, and their own `earlier` ones."""
    width, left, right = FRAMES[frame]
    height = 0.42 * len(members)
    figure_height = height + _FOOT[frame]
    figure = Figure((width, figure_height))
    axes = figure.add_axes((left, 1 - height / figure_height, right - left, height / figure_height))
    styles: dict[str, dict[str, Any]] = {
        "others": {"marker": "|", "ms": 13, "color": MUTED, "alpha": 0.45, "label": "other teams"},
        "earlier": {"marker": "^", "ms": 8, "color": ORANGE, "mec": INK, "mew": 0.5, "label": "this team, earlier"},
    }
    for name, style in styles.items():
        peer_shares = [share for member in members for share in member[name]]
        peer_lanes = [lane for lane, member in enumerate(members) for _ in member[name]]
        if peer_shares:
            axes.plot(peer_shares, peer_lanes, ls="", clip_on=False, **style)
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
    """Every arrow is blue: a team is shown what happened, and no test of it."""
    figure = Figure((3.9, 3))
    network(figure.add_axes((0.04, 0, 0.92, 1)), table.assign(z=np.inf), scale=0.8, names=names)
    return figure
