"""teamdb train"""

from typing import Annotated

import typer

import teamdb
from teamdb.cli.options import Format, RowFormat, Study, Teams
from teamdb.cli.output import print_frame


def train(
    target: Annotated[list[str] | None, typer.Option(help="What to predict; repeat for more. Default: all.")] = None,
    model: Annotated[
        list[str] | None, typer.Option(help="te-gin (default), te-gcn or te-gat; repeat for more.")
    ] = None,
    study: Study = None,
    seeds: Annotated[int, typer.Option(min=1, help="Runs for each fold.")] = 10,
    epochs: Annotated[int | None, typer.Option(min=1, help="Passes over the training segments.")] = None,
    hidden: Annotated[int | None, typer.Option(min=1, help="The size of a state's embedding.")] = None,
    layers: Annotated[int | None, typer.Option(min=1, help="Rounds of message passing.")] = None,
    folds: Annotated[int | None, typer.Option(help="Group the teams into this many folds. Default: one each.")] = None,
    features: Annotated[
        list[str] | None, typer.Option(help="Feature groups, such as timing,role. Default: all that the study has.")
    ] = None,
    teams: Teams = "team",
    device: Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")] = "auto",
    form: Format = RowFormat.TABLE,
) -> None:
    """Train models, leaving one team out at a time, and test whether they have skill.

    Example: teamdb train --target communication --model te-gin
    """
    from teamdb.learn import train

    with teamdb.connect() as db:
        protocol = {"seeds": seeds, "folds": folds, "features": features, "teams": teams, "device": device}
        recipe = {"epochs": epochs, "hidden": hidden, "layers": layers}
        print_frame(train(db, target, model=model, study=study, **protocol, **recipe), form)  # type: ignore[arg-type]
