"""A transcript table for one recording, for people to correct and then load."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from teamdb.errors import TeamdbError
from teamdb.etl.audio.decoding import describe, is_sound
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
    """Make a transcript of one recording's sound, for people to correct and then load.

    Args:
        audio: One shared microphone, or several tracks (or a folder of them) that are named after their members.
        out: A .csv file to write the table to.
        rttm: A file that says who spoke when on a shared microphone.
        speakers: How many people speak on a shared microphone, where that is known.
        diarizer: A pyannote pipeline that finds who spoke when. Default: pyannote's open segmentation model.
        model: The Whisper model, on Hugging Face or in a folder.
        language: The language that is spoken, such as "en". Default: Whisper tells it from the sound.
        force: Overwrite `out` if it exists.

    Returns:
        A row for each turn, with `speaker`, `start`, `end` and `text`.
    """
    if out and Path(out).suffix.lower() != ".csv":
        raise TeamdbError(f"The table is written as CSV, so {out} must end in .csv.")
    if out and Path(out).exists() and not force:
        raise TeamdbError(f"{out} exists, and may hold your corrections. Choose another --out, or add --force.")
    tracks = _tracks([audio] if isinstance(audio, str | Path) else audio)
    first = next(iter(tracks.values()))
    has_own_tracks = len(tracks) > 1
    if has_own_tracks and (rttm or diarizer or speakers):
        raise TeamdbError("Several tracks already say who spoke, so leave out --rttm, --diarizer and --speakers.")
    if has_own_tracks:
        turns = track_turns(tracks)
    elif rttm:
        turns = _turns_in_file(Path(rttm), first)
    elif diarizer:
        turns = pipeline_turns(first, diarizer, speakers)
    else:
        turns = diarize(first, speakers)
    if not turns:
        raise TeamdbError(f"No speech was found in {first}.")

    texts: dict[Turn, str] = {}
    for name, path in tracks.items():
        on_track = [turn for turn in turns if turn.speaker == name or not has_own_tracks]
        texts |= zip(on_track, words.spoken(path, on_track, model, language, own_track=has_own_tracks), strict=True)
    rows = [(turn.speaker, turn.start_ms / 1000, turn.end_ms / 1000, texts[turn]) for turn in turns]
    table = pd.DataFrame(rows, columns=["speaker", "start", "end", "text"])
    if out:
        _write(table, Path(out))
    return table


def _write(table: pd.DataFrame, path: Path) -> None:
    safe = table.assign(**{name: table[name].map(for_spreadsheet) for name in ("speaker", "text")})
    with replacing(path) as draft:
        # The byte-order mark makes Excel read the file as UTF-8.
        safe.to_csv(draft, index=False, encoding="utf-8-sig")


def _tracks(paths: Sequence[str | Path]) -> dict[str, Path]:
    """Each sound file by its name. One that cannot be decoded is refused before any slow work begins."""
    files: list[Path] = []
    for path in map(Path, paths):
        files += filter(is_sound, visible(path)) if path.is_dir() else [path]
    tracks = {file.stem: file for file in files}
    if not files or len(tracks) < len(files):
        raise TeamdbError("Give one audio file, or one for each member, named after them.")
    for file in files:
        describe(file)
    return tracks


def _turns_in_file(path: Path, audio: Path) -> list[Turn]:
    graphs = prepare(path, {}).graphs
    graph = next((graph for graph in graphs if len(graphs) == 1 or graph.name == audio.stem), None)
    if graph is None:
        raise TeamdbError(f"{path} holds several recordings, and none is named {audio.stem}.")
    turns = {
        Turn(round(utterance["start_s"] * 1000), round(utterance["end_s"] * 1000), utterance["member"])
        for utterance in graph.utterances
    }
    return sorted(turns)
