"""teamdb explain"""

from typing import Annotated

import typer

import teamdb
from teamdb.cli.options import Format, Model, Recording, RowFormat, Study, Target, Toward
from teamdb.cli.output import print_frame


def explain(
    recording: Recording,
    target: Target = None,
    toward: Toward = None,
    method: Annotated[str, typer.Option(help="How suggestions are found.")] = "example",
    model: Model = None,
    study: Study = None,
    form: Format = RowFormat.TABLE,
) -> None:
    """Suggest who might have spoken or stayed silent, from similar moments of teams that did better.

    Example: teamdb explain simulated-03 --target communication
    """
    from teamdb.explain import explain

    with teamdb.connect() as db:
        print_frame(explain(db, recording, target, toward=toward, method=method, model=model, study=study), form)
