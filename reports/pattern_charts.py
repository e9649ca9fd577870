"""The pattern report's charts."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from teamdb.reports.figures import BLUE, INK, MUTED, VERMILION, chart, short
from teamdb.reports.words import spaced

_WIDTH = 10
_GREY = "#aab4bf"
_CLEAR_Z = 1.96
_FAINTEST_PROBABILITY = 0.08


@chart
def strips(panels: Mapping[str, pd.DataFrame], *, percent: bool = False) -> Figure:
    """Side by side, tables of `label` and `value`: a dot for each row, and a bar at each label's median."""
    labels = list(dict.fromkeys(label for table in panels.values() for label in table["label"]))
    figure = Figure((_WIDTH, 0.42 * len(labels) + 0.75), layout="constrained")
    all_axes = figure.subplots(1, len(panels), sharey=True, squeeze=False, gridspec_kw={"wspace": 0.1})[0]
    for axes, (title, table) in zip(all_axes, panels.items(), strict=True):
        for lane, label in enumerate(labels):
            values = table.loc[table["label"] == label, "value"].dropna().to_numpy(float)
            if len(values):
                scatter = np.random.default_rng(lane).uniform(-0.22, 0.22, len(values)) * (len(values) > 3)
                axes.plot(values, lane + scatter, "o", ms=4, mew=0, color=BLUE, alpha=0.5 if len(values) > 3 else 1)
                axes.plot([np.median(values)] * 2, [lane - 0.34, lane + 0.34], color=INK, lw=2)
        axes.update_datalim([(0, 0)])
        axes.autoscale_view()
        axes.set_title(title, size=10, loc="left")
        axes.set_yticks(range(len(labels)), [short(spaced(label)) for label in labels])
        axes.set_ylim(len(labels) - 0.5, -0.5)
        axes.xaxis.set_major_locator(MaxNLocator(4 if len(panels) > 1 else 8, steps=[1, 2, 5, 10]))
        axes.grid(axis="x")
        if percent:
            axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return figure


@chart
def network_and_residuals(table: pd.DataFrame) -> Figure:
    """A transition network beside its matrix of counts, which is coloured by residual."""
    figure = Figure((_WIDTH, 4.7), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=(1.25, 1))
    network(left, table)
    counts, z = (table.pivot(index="source", columns="target", values=name) for name in ("count", "z"))
    matrix(
        right,
        z,
        counts.map(lambda count: f"{count:,.0f}", na_action="ignore"),
        "RdBu",
        max(4, z.abs().max(axis=None)),
        signed=True,
        slanted=True,
    )
    right.set(xlabel="takes the floor", ylabel="after")
    return figure


@chart
def networks(tables: Mapping[str, pd.DataFrame]) -> Figure:
    rows = -(-len(tables) // 3)
    figure = Figure((_WIDTH, 2.7 * rows), layout="constrained")
    for number, (title, table) in enumerate(tables.items(), 1):
        axes = figure.add_subplot(rows, 3, number)
        network(axes, table, scale=0.6)
        axes.set_title(short(title, lines=1), size=10, weight="bold")
    return figure


@chart
def shares(table: pd.DataFrame) -> Figure:
    """A matrix of shares from 0 to 1."""
    figure = Figure((_WIDTH, 0.42 * len(table) + 1), layout="constrained")
    texts = table.map(lambda share: f"{share:.0%}", na_action="ignore")
    matrix(figure.subplots(), table, texts, "Blues", table.max(axis=None))
    return figure


@chart
def forest(table: pd.DataFrame, left: str, right: str) -> Figure:
    """Each `label`'s effect `d`, with its interval. Those that were `found` are filled."""
    figure = Figure((_WIDTH, 0.3 * len(table) + 0.75), layout="constrained")
    axes = figure.subplots()
    for lane, row in enumerate(table.itertuples()):
        colour = (BLUE if row.d > 0 else VERMILION) if row.found else MUTED
        axes.plot([row.low, row.high], [lane, lane], color=colour, lw=1.5)
        axes.plot(row.d, lane, "o", ms=7, color=colour, mfc=colour if row.found else "white")
    reach = 1.08 * max(1, table[["d", "low", "high"]].abs().max(axis=None))
    axes.axvline(0, color=_GREY, lw=1)
    axes.set_yticks(range(len(table)), [label if len(label) <= 70 else f"{label[:69]}…" for label in table["label"]])
    axes.set(ylim=(len(table) - 0.5, -0.5), xlim=(-reach, reach), xlabel=f"← {left} · effect size d · {right} →")
    axes.grid(axis="x")
    return figure


def network(axes: Axes, table: pd.DataFrame, scale: float = 1, names: Sequence[str] = ()) -> None:
    names = names or sorted({*table["source"], *table["target"]})
    angles = np.pi / 2 - 2 * np.pi * (np.arange(len(names)) + 0.5 * (len(names) % 2 == 0)) / len(names)
    places = dict(zip(names, np.column_stack([np.cos(angles), np.sin(angles)]), strict=True))
    shown = table[(table["probability"] >= _FAINTEST_PROBABILITY) & (table["source"] != table["target"])]
    for row in shown.sort_values("z", key=abs, na_position="first").itertuples():
        width = scale * (0.4 + 6 * row.probability)
        style = f"simple,tail_width={width},head_width={width + 6 * scale},head_length={width + 6 * scale}"
        colour = BLUE if row.z > _CLEAR_Z else VERMILION if row.z < -_CLEAR_Z else _GREY
        ends, margins = (places[row.source], places[row.target]), {"shrinkA": 13 * scale, "shrinkB": 13 * scale}
        axes.add_patch(
            FancyArrowPatch(*ends, arrowstyle=style, connectionstyle="arc3,rad=0.14", color=colour, lw=0, **margins)  # type: ignore[arg-type]
        )
    for name, (x, y) in places.items():
        axes.plot(x, y, "o", ms=17 * scale, color=INK)
        side = "center" if abs(x) < 0.9 else "left" if x > 0 else "right"
        at = (x, y + 0.16 * np.sign(y)) if side == "center" else (x + 0.14 * np.sign(x), y)
        level = "center" if side != "center" else "bottom" if y > 0 else "top"
        axes.text(
            *at, short(spaced(name), width=12 if side != "center" else 22), ha=side, va=level, size=9.5 * scale**0.3
        )
    axes.set(xlim=(-1.7, 1.7), ylim=(-1.35, 1.35), aspect="equal")
    axes.axis("off")


def matrix(
    axes: Axes,
    values: pd.DataFrame,
    texts: pd.DataFrame,
    colours: str,
    most: float,
    *,
    signed: bool = False,
    slanted: bool = False,
) -> None:
    axes.pcolormesh(values.to_numpy(float), cmap=colours, vmin=-most * signed, vmax=most, edgecolors="white", lw=1)
    for (row, column), text in np.ndenumerate(texts.to_numpy(object)):
        if isinstance(text, str):
            colour = "white" if abs(values.iloc[row, column]) > 0.62 * most else INK
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", size=8.5, color=colour)
    axes.set_yticks(
        np.arange(len(values)) + 0.5, [short(spaced(name), width=14 if slanted else 22) for name in values.index]
    )
    across = [short(spaced(name), lines=1) if slanted else short(spaced(name), lines=3, width=13) for name in values]
    axes.set_xticks(np.arange(values.shape[1]) + 0.5, across, color=INK)
    if slanted:
        axes.tick_params(axis="x", labelrotation=35, labelrotation_mode="xtick")
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines.bottom.set_visible(False)
