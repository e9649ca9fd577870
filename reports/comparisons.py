"""A comparison of models as a page, with the files that a paper needs."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
from matplotlib.figure import Figure

from teamdb.exchange.exports import write_csv
from teamdb.reports.rendering.diagrams import matrix
from teamdb.reports.rendering.figures import BLUE, MUTED, chart
from teamdb.reports.rendering.pages import SUFFIXES, check_folder_path, check_page_path, write_page
from teamdb.system.files import replacing

if TYPE_CHECKING:
    from teamdb.learn.comparison import Comparison


def check_comparison_path(out: str | Path | None) -> None:
    """Refuse what `write_comparison` would refuse, so that it can be done before the models are trained."""
    if out is not None and Path(out).suffix.lower() in SUFFIXES:
        check_page_path(out)
    else:
        check_folder_path(out)


def write_comparison(comparison: Comparison, out: str | Path) -> Path:
    """Write the page to an .html file, or into a folder with the table, seeds, predictions and settings."""
    check_comparison_path(out)
    page, settings = Path(out), comparison.settings
    if page.suffix.lower() not in SUFFIXES:
        for name in ("table", "seeds", "predictions"):
            with replacing(page / f"comparison-{name}.csv") as draft:
                write_csv(getattr(comparison, name).assign(simulated=settings["simulated"]), draft)
        with replacing(page / "comparison-settings.json") as draft:
            draft.write_text(json.dumps(settings, indent=2), encoding="utf-8")
        page /= "comparison.html"
    sections = []
    for target, table in comparison.table.groupby("target", sort=False):
        name = "macro_f1" if "macro_f1" in table and table["macro_f1"].notna().all() else "rmse"
        table = table.sort_values(name, ascending=name == "rmse").dropna(axis=1, how="all")
        classes = settings["targets"].get(target, {}).get("classes", {})
        own = comparison.predictions[comparison.predictions["target"] == target]
        confusion = _confusions(own, table["model"].tolist(), list(classes)) if classes else None
        sections.append(
            {"target": target, "name": name, "rows": table.to_dict("records"), "classes": classes}
            | {"gaps": _gaps(table, name), "confusion": confusion}
        )
    study = {"name": settings["study"], "simulated": settings["simulated"]}
    return write_page("comparison.html", page, study=study, settings=settings, sections=sections)


@chart
def _gaps(table: pd.DataFrame, name: str) -> Figure:
    figure = Figure((10, 0.24 * len(table) + 0.7), layout="constrained")
    axes = figure.subplots()
    axes.hlines(range(len(table)), table["gap_low"], table["gap_high"], color=MUTED, lw=1.5)
    axes.plot(table["gap"], range(len(table)), "o", color=BLUE)
    axes.axvline(0, color=MUTED, lw=0.8)
    axes.set_yticks(range(len(table)), table["model"])
    axes.set(ylim=(len(table) - 0.5, -0.5), xlabel=f"difference from the best model in {name.replace('_', '-')}")
    axes.grid(axis="x")
    return figure


@chart
def _confusions(predictions: pd.DataFrame, models: list[str], classes: list[str]) -> Figure:
    """Counts, shaded by their share of the rated class."""
    rows = -(-len(models) // 3)
    figure = Figure((10, rows * (1.3 + 0.26 * len(classes))), layout="constrained")
    for number, model in enumerate(models, 1):
        own = predictions[predictions["model"] == model].astype({"rated": str, "predicted": str})
        counts = pd.crosstab(own["rated"], own["predicted"]).reindex(index=classes, columns=classes, fill_value=0)
        axes = figure.add_subplot(rows, 3, number)
        matrix(
            axes,
            counts.div(counts.sum(axis=1), axis=0),
            counts.map(str),
            "Blues",
            1,
            slanted=max(map(len, classes)) > 3,
        )
        axes.set_title(model, size=10, weight="bold")
    return figure
