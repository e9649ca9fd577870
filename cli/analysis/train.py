"""teamdb train"""

from typing import Annotated, Any

import typer

import teamdb
from teamdb.cli.terminal import options
from teamdb.cli.terminal.output import print_frame


def train(
    target: options.Targets = None,
    model: Annotated[list[str] | None, typer.Option(help="Such as te-gin; repeat for more. Default: typed.")] = None,
    study: options.Study = None,
    seeds: options.Seeds = 10,
    epochs: options.Epochs = None,
    hidden: options.Hidden = None,
    layers: options.Layers = None,
    folds: options.Folds = None,
    features: options.Features = None,
    members: options.Members = "all",
    teams: options.Teams = "team",
    permutations: Annotated[int, typer.Option(min=0, help="Test skill by retraining on this many shufflings.")] = 0,
    device: options.Device = "auto",
    compiled: Annotated[bool, typer.Option("--compile", help="On a GPU: a slower start, then faster epochs.")] = False,
    ray: options.Ray = None,
    form: options.Format = options.RowFormat.TABLE,
) -> None:
    """Train models, leaving one team out at a time, and test whether they have skill.

    Example: teamdb train --target communication --model te-gin
    """
    from teamdb.learn import train

    settings: dict[str, Any] = {"study": study, "seeds": seeds, "folds": folds, "teams": teams, "device": device}
    settings |= {"features": features, "members": members, "epochs": epochs, "hidden": hidden, "layers": layers}
    with teamdb.connect() as db, teamdb.cluster(ray):
        print_frame(train(db, target, model=model, permutations=permutations, compiled=compiled, **settings), form)
