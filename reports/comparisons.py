"""A comparison of models as a page, with the files that a paper needs."""

from __future__ import annotations

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from matplotlib.figure import Figure

from teamdb.exchange.formats import write_csv
from teamdb.reports.rendering.diagrams import matrix
from teamdb.reports.rendering.figures import BLUE, MUTED, PANELS_ACROSS, chart
from teamdb.reports.rendering.pages import SUFFIXES, check_folder_path, check_page_path, write_page
from teamdb.system.files import replacing

if TYPE_CHECKING:
    from teamdb.learn.comparison import Comparison


def check_comparison_path(out: str | Path | None) -> None:
    """Refuse what `write_comparison` would refuse, so that it can be done before the models are trained.

    Args:
        out: The page or folder that will be written, or None if there is none.
    """
    if out is not None and Path(out).suffix.lower() in SUFFIXES:
        check_page_path(out)
    else:
        check_folder_path(out)


def write_comparison(comparison: Comparison, out: str | Path) -> Path:
    """Write a comparison of models as one self-contained HTML file.

    Args:
        comparison: What `teamdb.learn.compare` returned.
        out: An .html file for the page alone, or a folder for the page with its table, seeds and predictions as CSV
            and its settings as JSON.
    Returns:
        The page's path.
    """
    check_comparison_path(out)
    page = Path(out)
    if page.suffix.lower() not in SUFFIXES:
        _write_exports(comparison, page)
        page /= "comparison.html"
    settings = comparison.settings
    by_target = comparison.table.groupby("target", sort=False)
    sections = [_section(comparison, target, table) for target, table in by_target]
    study = {"name": settings["study"], "simulated": settings["simulated"]}
    return write_page("comparison.html", page, study=study, settings=settings, sections=sections)


def _write_exports(comparison: Comparison, folder: Path) -> None:
    tables = {"table": comparison.table, "seeds": comparison.seeds, "predictions": comparison.predictions}
    for name, table in tables.items():
        with replacing(folder / f"comparison-{name}.csv") as draft:
            write_csv(table.assign(simulated=comparison.settings["simulated"]), draft)
    with replacing(folder / "comparison-settings.json") as draft:
        draft.write_text(json.dumps(comparison.settings, indent=2), encoding="utf-8")


def _section(comparison: Comparison, target: str, table: pd.DataFrame) -> dict[str, Any]:
    """One target's part of the page, with the best model first."""
    has_f1 = "macro_f1" in table and table["macro_f1"].notna().all()
    score = "macro_f1" if has_f1 else "rmse"
    table = table.sort_values(score, ascending=not has_f1).dropna(axis=1, how="all")
    classes = comparison.settings["targets"].get(target, {}).get("classes", {})
    predictions = comparison.predictions[comparison.predictions["target"] == target]
    return {
        "target": target,
        "name": score,
        "rows": table.to_dict("records"),
        "classes": classes,
        "gaps": _gaps(table, score),
        "confusion": _confusions(predictions, table["model"].tolist(), list(classes)) if classes else None,
    }


@chart
def _gaps(table: pd.DataFrame, score: str) -> Figure:
    figure = Figure((10, 0.24 * len(table) + 0.7), layout="constrained")
    axes = figure.subplots()
    lanes = range(len(table))
    axes.hlines(lanes, table["gap_low"], table["gap_high"], color=MUTED, lw=1.5)
    axes.plot(table["gap"], lanes, "o", color=BLUE)
    axes.axvline(0, color=MUTED, lw=0.8)
    axes.set_yticks(lanes, table["model"])
    axes.set(ylim=(len(table) - 0.5, -0.5), xlabel=f"difference from the best model in {score.replace('_', '-')}")
    axes.grid(axis="x")
    return figure


@chart
def _confusions(predictions: pd.DataFrame, models: list[str], classes: list[str]) -> Figure:
    """Counts, shaded by their share of the rated class."""
    panels_down = math.ceil(len(models) / PANELS_ACROSS)
    figure = Figure((10, panels_down * (1.3 + 0.26 * len(classes))), layout="constrained")
    has_long_names = max(map(len, classes)) > 3
    for number, model in enumerate(models, 1):
        of_model = predictions[predictions["model"] == model].astype({"rated": str, "predicted": str})
        counts = pd.crosstab(of_model["rated"], of_model["predicted"])
        counts = counts.reindex(index=classes, columns=classes, fill_value=0)
        shares = counts.div(counts.sum(axis=1), axis=0)
        axes = figure.add_subplot(panels_down, PANELS_ACROSS, number)
        matrix(axes, shares, counts.map(str), "Blues", 1, slanted=has_long_names)
        axes.set_title(model, size=10, weight="bold")
    return figure
