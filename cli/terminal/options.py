"""Options that several commands share.

Help must appear without PyTorch, so it cannot read the API's defaults. A test holds those stated here to them.
"""

from enum import StrEnum
from typing import Annotated

import typer


class RowFormat(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


Format = Annotated[
    RowFormat, typer.Option("--format", case_sensitive=False, help="csv and json have every row and column.")
]
Full = Annotated[bool, typer.Option("--full", help="Show every row, column and note, with nothing summed up.")]
Study = Annotated[str | None, typer.Option("--study", help="The study. Default: the only one that fits.")]
Recording = Annotated[str, typer.Argument(help="The recording's name.", show_default=False)]
Target = Annotated[str | None, typer.Option("--target", help="The target. Default: the only one with a model.")]
Model = Annotated[str | None, typer.Option("--model", help="The model. Default: the target's latest.")]
Toward = Annotated[
    list[str] | None,
    typer.Option("--toward", help="The wanted outcome. Default: the best two ratings. Classes need it."),
]
Teams = Annotated[str, typer.Option("--teams", help="team, or recording if every recording is of a different team.")]

Targets = Annotated[list[str] | None, typer.Option("--target", help="What to predict; repeat for more. Default: all.")]
Seeds = Annotated[int, typer.Option("--seeds", min=1, help="Runs for each fold.")]
Epochs = Annotated[int | None, typer.Option("--epochs", min=1, help="Passes over the training segments. Default: 40.")]
Hidden = Annotated[int | None, typer.Option("--hidden", min=1, help="The size of a state's embedding. Default: 32.")]
Layers = Annotated[int | None, typer.Option("--layers", min=1, help="Rounds of message passing. Default: 2.")]
Folds = Annotated[int | None, typer.Option("--folds", help="Group the teams into this many folds. Default: one each.")]
Features = Annotated[list[str] | None, typer.Option("--features", help="Groups, such as timing,role. Default: all.")]
Members = Annotated[str, typer.Option("--members", help="Whose data is used: leader, rest or all.")]
Ray = Annotated[
    str | None,
    typer.Option("--ray", metavar="ADDRESS", help="Spread the work over this Ray cluster. Default: this machine."),
]
Device = Annotated[str, typer.Option("--device", help="auto, cpu, cuda or cuda:N.")]
