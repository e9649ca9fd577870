"""A transcript table for one recording, for people to correct and then load."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from teamdb.errors import TeamdbError
from teamdb.etl.audio.decoding import SUFFIXES, describe
from teamdb.etl.folder import visible
from teamdb.etl.prepare import prepare
from teamdb.etl.transcription import Turn, words
from teamdb.etl.transcription.diarization import diarize
from teamdb.etl.transcription.pipeline import pipeline_turns
from teamdb.etl.transcription.tracks import track_turns
from teamdb.system.files import replacing
from teamdb.system.inert import for_spreadsheet


def transcribe(
    audio: str | Path | Sequence[str | Path],
    out: str | Path | None = None,
    *,
    rttm: str | Path | None = None,
    speakers: int | None = None,
    diarizer: str | None = None,
    model: str = words.DEFAULT_MODEL,
    language: str | None = None,
    force: bool = False,
) -> pd.DataFrame:
    """Rows of `speaker, start, end, text`, also written to `out` as CSV if that is given.

    `audio` is one shared microphone, or several tracks (or a folder of them) that are named after their members. On a
    shared microphone the turns come from `rttm`, or from the pyannote pipeline `diarizer`, or else from pyannote's
    open segmentation model. `speakers` is their number, where it is known.
    """
    if out and Path(out).suffix.lower() != ".csv":
        raise TeamdbError(f"The table is written as CSV, so {out} must end in .csv.")
    if out and Path(out).exists() and not force:
        raise TeamdbError(f"{out} exists, and may hold your corrections. Choose another --out, or add --force.")
    tracks = _tracks([audio] if isinstance(audio, str | Path) else audio)
    first = next(iter(tracks.values()))
    if len(tracks) > 1 and (rttm or diarizer or speakers):
        raise TeamdbError("Several tracks already say who spoke, so leave out --rttm, --diarizer and --speakers.")
    if len(tracks) > 1:
        turns = track_turns(tracks)
    elif rttm:
        turns = _given_turns(Path(rttm), first)
    else:
        turns = pipeline_turns(first, diarizer, speakers) if diarizer else diarize(first, speakers)
    if not turns:
        raise TeamdbError(f"No speech was found in {first}.")

    texts: dict[Turn, str] = {}
    for name, path in tracks.items():
        own = [turn for turn in turns if len(tracks) == 1 or turn.speaker == name]
        texts |= zip(own, words.spoken(path, own, model, language, own_track=len(tracks) > 1), strict=True)
    rows = [(turn.speaker, turn.start_ms / 1000, turn.end_ms / 1000, texts[turn]) for turn in turns]
    table = pd.DataFrame(rows, columns=["speaker", "start", "end", "text"])
    if out:
        safe = table.assign(**{name: table[name].map(for_spreadsheet) for name in ("speaker", "text")})
        with replacing(Path(out)) as draft:
            # The byte-order mark makes Excel read the file as UTF-8.
            safe.to_csv(draft, index=False, encoding="utf-8-sig")
    return table


def _tracks(given: Sequence[str | Path]) -> dict[str, Path]:
    files = []
    for path in map(Path, given):
        files += [file for file in visible(path) if file.suffix.lower() in SUFFIXES] if path.is_dir() else [path]
    tracks = {file.stem: file for file in files}
    if not files or len(tracks) < len(files):
        raise TeamdbError("Give one audio file, or one for each member, named after them.")
    for file in files:
        describe(file)
    return tracks


def _given_turns(path: Path, audio: Path) -> list[Turn]:
    graphs = prepare(path, {}).graphs
    own = [graph for graph in graphs if len(graphs) == 1 or graph.name == audio.stem]
    if not own:
        raise TeamdbError(f"{path} holds several recordings, and none is named {audio.stem}.")
    return sorted({Turn(round(u["start_s"] * 1000), round(u["end_s"] * 1000), u["member"]) for u in own[0].utterances})
