"""teamdb train"""

from typing import Annotated

import typer

import teamdb
from teamdb.cli.analysis.scores import training_view
from teamdb.cli.terminal import options
from teamdb.cli.terminal.messages import repeats_summed_up
from teamdb.cli.terminal.output import print_result


def train(
    target: options.Targets = None,
    model: Annotated[list[str] | None, typer.Option(help="Such as linear; repeat for more. Default: typed.")] = None,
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
    full: options.Full = False,
) -> None:
    """Train models, leaving one team out at a time, and test whether they have skill.

    Example: teamdb train --target communication --model te-gin
    """
    from teamdb import learn

    with teamdb.connect() as db, teamdb.cluster(ray), repeats_summed_up(unless=full):
        rows = learn.train(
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
            permutations=permutations,
            compiled=compiled,
        )
    print_result(rows, training_view, form, full)
