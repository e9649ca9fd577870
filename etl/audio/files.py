"""A study's audio files, and which recording and member each one is of."""

from pathlib import Path

import pandas as pd

from teamdb.etl.audio.decoding import describe
from teamdb.etl.audio.smile import RATE
from teamdb.etl.intake.reading import Reading
from teamdb.etl.intake.source import table
from teamdb.names import folded

# A transcript may run on a little past its audio, as captions do.
_SLACK_MS = 5_000


def audio_table(path: Path, recording: str, member: str, reading: Reading) -> pd.DataFrame:
    """One row with `path` and `member`, which is blank for a shared microphone. It ends where the sound ends."""
    length_ms, rate = describe(path)
    row = {"recording": recording, "member": member, "path": path, "end_ms": float(length_ms)}
    if rate < RATE and (reading.settings.voice or reading.settings.emobase):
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


def align(recording: str, tables: dict[str, pd.DataFrame], reading: Reading) -> None:
    """Give each audio file its `origin_ms`, which the transcript may state, and its end in the transcript's time."""
    audio, utterances = tables["audio"], tables["utterances"]
    origins = {
        name: ms for file in utterances["file"].unique() for name, ms in reading.media_origins_ms.get(file, {}).items()
    }

    def origin_ms(path: Path) -> int:
        alike = (ms for name, ms in origins.items() if name.endswith(path.suffix.lower()))
        return origins.get(path.name.lower(), next(alike, next(iter(origins.values()), 0)))

    audio = audio.assign(origin_ms=[origin_ms(path) for path in audio["path"]])
    tables["audio"] = audio = audio.assign(end_ms=(audio["end_ms"] - audio["origin_ms"]).clip(lower=0))
    reading.fault_rows(audio[audio["member"].duplicated()], "{recording} has another audio file for this. Keep one.")
    for row in audio.to_dict("records") if reading.settings.voice or reading.settings.emobase else ():
        last_ms = utterances.loc[(utterances["member"] == row["member"]) | (not row["member"]), "end_ms"].max()
        if last_ms > row["end_ms"] + _SLACK_MS:
            cause = (
                f"the sound ends at {row['end_ms'] / 1000:g} s, but speech in {recording} runs to {last_ms / 1000:g} s."
            )
            reading.fault(row["file"], None, f"{cause} Check that it is the right file, and whole.")
