"""teamdb compare"""

from pathlib import Path
from typing import Annotated

import typer

import teamdb
from teamdb.cli.analysis.scores import comparison_view, sides_view
from teamdb.cli.terminal import options
from teamdb.cli.terminal.messages import repeats_summed_up, say, say_wrapped
from teamdb.cli.terminal.output import print_result


def compare(
    target: options.Targets = None,
    model: Annotated[list[str] | None, typer.Option(help="Only these models. Default: all.")] = None,
    study: options.Study = None,
    out: Annotated[Path | None, typer.Option(help="An HTML file, or a folder for it and the exports.")] = None,
    leader_vs_rest: Annotated[
        bool,
        typer.Option(
            "--leader-vs-rest",
            help="Compare the leader's speech with the rest's, by SVR and BLSTM. "
            "The defaults are then 20 epochs and 16 hidden.",
        ),
    ] = False,
    seeds: options.Seeds = 10,
    epochs: options.Epochs = None,
    hidden: options.Hidden = None,
    layers: options.Layers = None,
    folds: options.Folds = None,
    features: options.Features = None,
    members: options.Members = "all",
    teams: options.Teams = "team",
    device: options.Device = "auto",
    ray: options.Ray = None,
    form: options.Format = options.RowFormat.TABLE,
    full: options.Full = False,
) -> None:
    """Run every model with the same loss, folds and budget. It resumes if it was cut off, and stores no model.

    Example: teamdb compare --target communication --folds 5 --seeds 3 --out comparison/
    """
    from teamdb import learn, reports

    if leader_vs_rest and (model or out or features or members != "all"):
        raise teamdb.TeamdbError("--leader-vs-rest has its own models and features, and prints its table alone.")
    reports.check_comparison_path(out)
    if leader_vs_rest:
        with teamdb.connect() as db, teamdb.cluster(ray), repeats_summed_up(unless=full):
            rows = learn.leader_vs_rest(
                db,
                target,
                study=study,
                seeds=seeds,
                epochs=epochs,
                hidden=hidden,
                layers=layers,
                folds=folds,
                teams=teams,
                device=device,
            )
        print_result(rows, sides_view, form, full)
        return
    with teamdb.connect() as db, teamdb.cluster(ray), repeats_summed_up(unless=full):
        comparison = learn.compare(
            db,
            target,
            model=model,
            study=study,
            seeds=seeds,
            epochs=epochs,
            hidden=hidden,
            layers=layers,
            folds=folds,
            teams=teams,
            device=device,
            features=features,
            members=members,
        )
    for name, described in comparison.settings["targets"].items():
        if described["classes"]:
            counts = ", ".join(f"{level}: {count}" for level, count in described["classes"].items())
            say_wrapped(f"Segments of {name}: {counts}")
    print_result(comparison.table, comparison_view, form, full)
    if out:
        say(f"Wrote {reports.write_comparison(comparison, out)}")
