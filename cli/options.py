"""Options that several commands share."""

from enum import StrEnum
from typing import Annotated

import typer


class RowFormat(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


Format = Annotated[RowFormat, typer.Option("--format", case_sensitive=False, help="How to print the rows.")]
Study = Annotated[str | None, typer.Option("--study", help="The study, where the rest is ambiguous.")]
Recording = Annotated[str, typer.Argument(help="The recording's name.", show_default=False)]
Target = Annotated[str | None, typer.Option("--target", help="The target, where several have a model.")]
Model = Annotated[str | None, typer.Option("--model", help="The model. Default: the target's latest.")]
Toward = Annotated[
    list[str] | None,
    typer.Option("--toward", help="The wanted outcome. Default: the best two ratings. Classes need it."),
]
Teams = Annotated[str, typer.Option("--teams", help="team, or recording if every recording is of a different team.")]
