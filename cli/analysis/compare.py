"""teamdb compare"""

from pathlib import Path
from typing import Annotated, Any

import typer

import teamdb
from teamdb.cli.terminal import options
from teamdb.cli.terminal.messages import say
from teamdb.cli.terminal.output import print_frame


def compare(
    target: options.Targets = None,
    model: Annotated[list[str] | None, typer.Option(help="Only these models. Default: all.")] = None,
    study: options.Study = None,
    out: Annotated[Path | None, typer.Option(help="An HTML file, or a folder for it and the exports.")] = None,
    leader_vs_rest: Annotated[
        bool, typer.Option("--leader-vs-rest", help="Compare the leader's speech with the rest's, by SVR and BLSTM.")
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
) -> None:
    """Run every model with the same loss, folds and budget. It resumes if it was cut off, and stores no model.

    Example: teamdb compare --target communication --folds 5 --seeds 3 --out comparison/
    """
    from teamdb import learn, reports

    settings: dict[str, Any] = {"study": study, "seeds": seeds, "folds": folds, "teams": teams, "device": device}
    settings |= {"epochs": epochs, "hidden": hidden, "layers": layers}
    if leader_vs_rest and (model or out or features or members != "all"):
        raise teamdb.TeamdbError("--leader-vs-rest has its own models and features, and prints its table alone.")
    reports.check_comparison_path(out)
    with teamdb.connect() as db, teamdb.cluster(ray):
        if leader_vs_rest:
            print_frame(learn.leader_vs_rest(db, target, **settings), form)
            return
        comparison = learn.compare(db, target, model=model, features=features, members=members, **settings)
    for name, described in comparison.settings["targets"].items():
        if described["classes"]:
            say(f"Segments of {name}: " + ", ".join(f"{level}: {n}" for level, n in described["classes"].items()))
    print_frame(comparison.table, form)
    if out:
        say(f"Wrote {reports.write_comparison(comparison, out)}")
