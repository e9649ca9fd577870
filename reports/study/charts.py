"""The pattern report's charts."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from teamdb.reports.rendering.diagrams import matrix, network
from teamdb.reports.rendering.figures import BLUE, GREY, INK, MUTED, PANELS_ACROSS, VERMILION, chart, short
from teamdb.reports.rendering.words import spaced

_WIDTH = 10
_LONGEST_LABEL = 70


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
                _strip(axes, lane, values)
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


def _strip(axes: Axes, lane: int, values: np.ndarray) -> None:
    """More than a few dots are scattered across the lane and let each other show through."""
    is_crowded = len(values) > 3
    spread = 0.22 if is_crowded else 0
    heights = lane + np.random.default_rng(lane).uniform(-spread, spread, len(values))
    axes.plot(values, heights, "o", ms=4, mew=0, color=BLUE, alpha=0.5 if is_crowded else 1)
    axes.plot([np.median(values)] * 2, [lane - 0.34, lane + 0.34], color=INK, lw=2)


@chart
def network_and_residuals(table: pd.DataFrame) -> Figure:
    """A transition network beside its matrix of counts, which is coloured by residual."""
    figure = Figure((_WIDTH, 4.7), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=(1.25, 1))
    network(left, table)
    counts = table.pivot(index="source", columns="target", values="count")
    residuals = table.pivot(index="source", columns="target", values="z")
    texts = counts.map(lambda count: f"{count:,.0f}", na_action="ignore")
    darkest = max(4, residuals.abs().max(axis=None))
    matrix(right, residuals, texts, "RdBu", darkest, signed=True, slanted=True)
    right.set(xlabel="takes the floor", ylabel="after")
    return figure


@chart
def networks(tables: Mapping[str, pd.DataFrame]) -> Figure:
    panels_down = math.ceil(len(tables) / PANELS_ACROSS)
    figure = Figure((_WIDTH, 2.7 * panels_down), layout="constrained")
    for number, (title, table) in enumerate(tables.items(), 1):
        axes = figure.add_subplot(panels_down, PANELS_ACROSS, number)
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
        side_colour = BLUE if row.d > 0 else VERMILION
        colour = side_colour if row.found else MUTED
        axes.plot([row.low, row.high], [lane, lane], color=colour, lw=1.5)
        axes.plot(row.d, lane, "o", ms=7, color=colour, mfc=colour if row.found else "white")
    reach = 1.08 * max(1, table[["d", "low", "high"]].abs().max(axis=None))
    axes.axvline(0, color=GREY, lw=1)
    axes.set_yticks(range(len(table)), [_cut(label) for label in table["label"]])
    axes.set(ylim=(len(table) - 0.5, -0.5), xlim=(-reach, reach), xlabel=f"← {left} · effect size d · {right} →")
    axes.grid(axis="x")
    return figure


def _cut(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else f"{label[: _LONGEST_LABEL - 1]}…"
