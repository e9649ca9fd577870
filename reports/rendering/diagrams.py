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
    names = names or sorted({*table["source"], *table["target"]})
    angles = np.pi / 2 - 2 * np.pi * (np.arange(len(names)) + 0.5 * (len(names) % 2 == 0)) / len(names)
    places = dict(zip(names, np.column_stack([np.cos(angles), np.sin(angles)]), strict=True))
    shown = table[(table["probability"] >= _FAINTEST_PROBABILITY) & (table["source"] != table["target"])]
    for row in shown.sort_values("z", key=abs, na_position="first").itertuples():
        width = scale * (0.4 + 6 * row.probability)
        style = f"simple,tail_width={width},head_width={width + 6 * scale},head_length={width + 6 * scale}"
        colour = BLUE if row.z > _CLEAR_Z else VERMILION if row.z < -_CLEAR_Z else GREY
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
