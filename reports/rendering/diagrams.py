"""A network and a matrix, which several pages draw into their charts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch

from teamdb.reports.rendering.figures import BLUE, GREY, INK, VERMILION, short
from teamdb.reports.rendering.words import spaced

_CLEAR_Z = 1.96
_FAINTEST_PROBABILITY = 0.08


def network(axes: Axes, table: pd.DataFrame, scale: float = 1, names: Sequence[str] = ()) -> None:
    """Nodes on a circle, with an arrow for each row's `source`, `target`, `probability` and residual `z`."""
    names = names or sorted({*table["source"], *table["target"]})
    points = dict(zip(names, _around_a_circle(len(names)), strict=True))
    drawn = table[(table["probability"] >= _FAINTEST_PROBABILITY) & (table["source"] != table["target"])]
    # The clearest arrows come last, and so lie on top.
    for row in drawn.sort_values("z", key=abs, na_position="first").itertuples():
        width = scale * (0.4 + 6 * row.probability)
        head = width + 6 * scale
        arrow = FancyArrowPatch(
            points[row.source],
            points[row.target],
            arrowstyle=f"simple,tail_width={width},head_width={head},head_length={head}",
            connectionstyle="arc3,rad=0.14",
            color=_residual_colour(row.z),
            lw=0,
            shrinkA=13 * scale,
            shrinkB=13 * scale,
        )
        axes.add_patch(arrow)
    for name, (x, y) in points.items():
        _node(axes, name, x, y, scale)
    axes.set(xlim=(-1.7, 1.7), ylim=(-1.35, 1.35), aspect="equal")
    axes.axis("off")


def _around_a_circle(count: int) -> np.ndarray:
    """Points [count, 2], clockwise from the top. An even number is turned by half a step, to leave the top level."""
    steps = np.arange(count) + (0.5 if count % 2 == 0 else 0)
    angles = np.pi / 2 - 2 * np.pi * steps / count
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _residual_colour(z: float) -> str:
    if z > _CLEAR_Z:
        return BLUE
    return VERMILION if z < -_CLEAR_Z else GREY


def _node(axes: Axes, name: str, x: float, y: float, scale: float) -> None:
    """A dot, with its name on the side that faces away from the circle."""
    axes.plot(x, y, "o", ms=17 * scale, color=INK)
    size = 9.5 * scale**0.3
    if abs(x) < 0.9:
        edge = "bottom" if y > 0 else "top"
        axes.text(x, y + 0.16 * np.sign(y), short(spaced(name), width=22), ha="center", va=edge, size=size)
    else:
        edge = "left" if x > 0 else "right"
        axes.text(x + 0.14 * np.sign(x), y, short(spaced(name), width=12), ha=edge, va="center", size=size)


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
    """Cells that hold `texts` and are shaded by `values`, up to `most`. With `slanted`, the columns' names lean."""
    least = -most if signed else 0
    axes.pcolormesh(values.to_numpy(float), cmap=colours, vmin=least, vmax=most, edgecolors="white", lw=1)
    for (row, column), text in np.ndenumerate(texts.to_numpy(object)):
        if isinstance(text, str):
            is_dark = abs(values.iloc[row, column]) > 0.62 * most
            colour = "white" if is_dark else INK
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", size=8.5, color=colour)
    if slanted:
        row_names = [short(spaced(name), width=14) for name in values.index]
        column_names = [short(spaced(name), lines=1) for name in values.columns]
    else:
        row_names = [short(spaced(name)) for name in values.index]
        column_names = [short(spaced(name), lines=3, width=13) for name in values.columns]
    axes.set_yticks(np.arange(len(row_names)) + 0.5, row_names)
    axes.set_xticks(np.arange(len(column_names)) + 0.5, column_names, color=INK)
    if slanted:
        axes.tick_params(axis="x", labelrotation=35, labelrotation_mode="xtick")
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines.bottom.set_visible(False)
