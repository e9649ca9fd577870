"""teamdb remove"""

from typing import Annotated

import typer

import teamdb
from teamdb.cli.terminal.messages import say
from teamdb.reports.rendering.words import counted
from teamdb.system.inert import for_terminal


def remove(
    name: Annotated[str | None, typer.Argument(help="The study.", metavar="[STUDY]", show_default=False)] = None,
    study: Annotated[str | None, typer.Option(help="The study, as an option.")] = None,
    recording: Annotated[str | None, typer.Option(help="Remove only this recording.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
) -> None:
    """Delete a study or one recording, and every model that learned from it. Your files are not touched.

    teamdb's own server stops for some seconds, while the words are overwritten in its files.

    Example: teamdb remove demo --recording simulated-03
    """
    from teamdb.store.reading.catalog import find_study

    if name and study:
        raise teamdb.TeamdbError(f"Name the study once. To remove a recording: --study {study} --recording {name}")
    with teamdb.connect() as db:
        study = name or study
        if not yes and (study or recording):
            study_name = find_study(db, study, recording=recording).name
            what = f"the recording {recording} of {study_name}" if recording else f"the whole study {study_name}"
            typer.confirm(for_terminal(f"Delete {what}, and the models that learned from it?"), abort=True, err=True)
        removed = teamdb.remove(db, study, recording)
    say(f"Removed {counted(len(removed), 'recording')}.")
