"""A study's audio files, and which recording and member each one is of."""

from pathlib import Path

import pandas as pd

from teamdb.etl.audio.decoding import describe
from teamdb.etl.audio.smile import RATE
from teamdb.etl.intake.reading import Reading
from teamdb.etl.intake.source import Tables, table
from teamdb.names import folded

# A transcript may run on a little past its audio, as captions do.
_SLACK_MS = 5_000


def audio_table(path: Path, recording: str, member: str, reading: Reading) -> pd.DataFrame:
    """One row with `path` and `member`, which is blank for a shared microphone. It ends where the sound ends."""
    length_ms, rate = describe(path)
    row = {"recording": recording, "member": member, "path": path, "end_ms": float(length_ms)}
    if rate < RATE and reading.settings.measures_audio:
        reading.notes.append(
            f"{reading.name(path)} is sampled at {rate / 1000:g} kHz, so it lacks the sound above {rate / 2000:g} kHz. "
            "Its voice values can be compared only with those of files like it."
        )
    reading.uses.append((reading.name(path), "sound", f"the track of {member}" if member else "shared microphone"))
    return table([row], reading.name(path))


def owner(stem: str, recordings: list[str]) -> tuple[str, str]:
    """The recording and member that a file's name gives, as in case1 or case1_Ana.

    >>> owner("Case1_Ana", ["case1", "case2"]), owner("case1_b", ["case1", "case1_b"])
    (('case1', 'Ana'), ('case1_b', ''))
    """
    for recording in sorted(recordings, key=len, reverse=True):
        rest = stem[len(recording) :]
        if folded(stem[: len(recording)]) == folded(recording) and rest[:1] in ("", "_", "-", ".", " "):
            return recording, rest.lstrip("_-. ")
    return stem, ""


def align(recording: str, tables: Tables, reading: Reading) -> None:
    """Give each audio file its `origin_ms`, which the transcript may state, and its end in the transcript's time."""
    stated_ms: dict[str, int] = {}
    for transcript in tables["utterances"]["file"].unique():
        stated_ms |= reading.media_origins_ms.get(transcript, {})
    audio = tables["audio"]
    audio = audio.assign(origin_ms=[_origin_ms(path, stated_ms) for path in audio["path"]])
    audio = audio.assign(end_ms=(audio["end_ms"] - audio["origin_ms"]).clip(lower=0))
    tables["audio"] = audio
    reading.fault_rows(audio[audio["member"].duplicated()], "{recording} has another audio file for this. Keep one.")
    if reading.settings.measures_audio:
        _check_lengths(recording, audio, tables["utterances"], reading)


def _origin_ms(path: Path, stated_ms: dict[str, int]) -> int:
    """The origin that is stated for this file, or else for one of its type, or else for any."""
    if path.name.lower() in stated_ms:
        return stated_ms[path.name.lower()]
    of_its_type = [origin_ms for name, origin_ms in stated_ms.items() if name.endswith(path.suffix.lower())]
    return [*of_its_type, *stated_ms.values(), 0][0]


def _check_lengths(recording: str, audio: pd.DataFrame, utterances: pd.DataFrame, reading: Reading) -> None:
    for row in audio.to_dict("records"):
        heard = utterances[utterances["member"] == row["member"]] if row["member"] else utterances
        last_ms = heard["end_ms"].max()
        if last_ms > row["end_ms"] + _SLACK_MS:
            reading.fault(
                row["file"],
                None,
                f"the sound ends at {row['end_ms'] / 1000:g} s, but speech in {recording} runs to "
                f"{last_ms / 1000:g} s. Check that it is the right file, and whole.",
            )
