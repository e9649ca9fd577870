"""teamdb transcribe"""

from pathlib import Path
from typing import Annotated

import typer

from teamdb.cli.terminal.messages import say


def transcribe(
    audio: Annotated[
        list[Path], typer.Argument(help="One recording, or one track for each member (or a folder of them).")
    ],
    out: Annotated[Path | None, typer.Option(help="The CSV file to write. Default: named after the audio.")] = None,
    rttm: Annotated[Path | None, typer.Option(help="Take who spoke when from this file.")] = None,
    speakers: Annotated[int | None, typer.Option(min=1, help="How many people speak. Default: work it out.")] = None,
    diarizer: Annotated[
        str | None, typer.Option(help="A pyannote.audio pipeline, such as pyannote/speaker-diarization-community-1.")
    ] = None,
    model: Annotated[str, typer.Option(help="A Whisper model's name or folder.")] = "openai/whisper-small",
    language: Annotated[str | None, typer.Option(help="The language, such as en. Default: detect it.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Overwrite the CSV file.")] = False,
) -> None:
    """Write a transcript table from audio, on this machine. Correct it, then load it.

    Example: teamdb transcribe case-01.wav --speakers 4
    """
    from teamdb import etl

    first_track = audio[0].resolve()
    name = first_track.stem if len(audio) == 1 else first_track.parent.name
    out = out or Path(f"{name}.csv")
    table = etl.transcribe(
        audio, out, rttm=rttm, speakers=speakers, diarizer=diarizer, model=model, language=language, force=force
    )
    say(f"Wrote {out}: {len(table)} utterances by {table['speaker'].nunique()} speakers. Check it before you load it.")
