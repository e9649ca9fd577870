"""The one place where a recording's rows are checked, whichever reader they came from."""

from pathlib import PurePath

import numpy as np
import pandas as pd

from teamdb.etl.intake.reading import Reading

MAX_WINDOWS = 11_520
MAX_MEMBERS = 200
# With a heap of 12 GB, one transaction can replace a recording that is at these limits.
MAX_STATES = 100_000
MAX_EDGES = 1_000_000
MAX_UTTERANCES = 50_000


def check_times(table: pd.DataFrame, window_ms: int, reading: Reading) -> np.ndarray:
    """Which rows have no fault."""
    start_s = table["start_ms"].to_numpy() / 1000
    end_s = table["end_ms"].to_numpy() / 1000
    limit_s = MAX_WINDOWS * window_ms / 1000
    is_early = (start_s < 0) | ((end_s < 0) & np.isnan(start_s))
    is_reversed = end_s < start_s
    is_late = np.fmax(start_s, end_s) > limit_s
    is_sound = ~(is_early | is_reversed | is_late)
    if is_sound.all():
        return is_sound

    rows = table.assign(start=start_s, end=end_s, earliest=np.fmin(start_s, end_s), latest=np.fmax(start_s, end_s))
    reading.fault_rows(rows[is_early], "the time {earliest:g} s is before the recording's start.")
    reading.fault_rows(rows[is_reversed], "it ends at {end:g} s, before it starts at {start:g} s.")
    reading.fault_rows(
        rows[is_late][:1],
        f"the time {{latest:,.0f}} s is past the limit of {MAX_WINDOWS:,} windows ({limit_s / 3600:g} hours).\n"
        "If times are in milliseconds, say so in the header, as in start_ms. "
        "If the recording is that long, raise window_s in study.toml.",
    )
    return is_sound


def check_transcripts(recording: str, utterances: pd.DataFrame, reading: Reading) -> None:
    pairs = dict.fromkeys(zip(utterances["member"].tolist(), utterances["file"].tolist(), strict=True))
    speakers_and_files = [(member, file) for member, file in pairs if member]
    if not speakers_and_files:
        cause = (
            f"none of the {len(utterances)} utterances in {recording} has a speaker. "
            "Export the transcript with speakers, or get them from the audio with teamdb transcribe."
        )
        reading.fault(utterances["file"].iloc[0], None, cause)
    files = list(dict.fromkeys(file for _, file in speakers_and_files))
    # Several files make one recording as one for each speaker. Two exports of one meeting would double its members.
    files_share_a_name = len({PurePath(file).with_suffix("") for file in files}) < len(files)
    files_share_a_speaker = len({member for member, _ in speakers_and_files}) < len(speakers_and_files)
    if files_share_a_name or files_share_a_speaker:
        first, second, *_ = files
        reading.fault(second, None, f"{first} is also a transcript of {recording}. Keep one, or one for each speaker.")


def check_roster(recording: str, roster: pd.DataFrame, reading: Reading) -> None:
    rows = roster.to_dict("records")
    seen: dict[tuple[str, str], str] = {}
    for row in rows:
        for field, owner in (("team", recording), ("role", row["member"]), ("person", row["member"])):
            if row[field] and seen.setdefault((field, owner), row[field]) != row[field]:
                cause = f"{owner} has the {field} {row[field]} here, and {seen[field, owner]} in an earlier row."
                reading.fault(row["file"], row["line"], cause)


def check_ratings(ratings: pd.DataFrame, reading: Reading) -> None:
    """One rater cannot rate the same time twice."""
    rows = ratings.fillna({"start_ms": 0, "end_ms": np.inf}).to_dict("records")
    latest: dict[tuple[str, str], dict] = {}
    for row in sorted(rows, key=lambda row: row["start_ms"]):
        if row["start_ms"] == row["end_ms"]:
            reading.fault(row["file"], row["line"], "the rated span has no length.")
        earlier = latest.get((row["target"], row["rater"]))
        if earlier and row["start_ms"] < earlier["end_ms"]:
            fix = "Remove one of them." if row["rater"] else "If they come from two raters, add a rater column."
            cause = f"this time of {row['recording']} is also rated in {earlier['file']}, line {earlier['line']}. {fix}"
            reading.fault(row["file"], row["line"], cause)
        if not earlier or row["end_ms"] > earlier["end_ms"]:
            latest[row["target"], row["rater"]] = row


def within_limit(recording: str, file: str, reading: Reading, **counts: int) -> bool:
    """Whether the `members`, `utterances`, `states` or `edges` fit into the one transaction that writes them."""
    limits = {"members": MAX_MEMBERS, "states": MAX_STATES, "edges": MAX_EDGES, "utterances": MAX_UTTERANCES}
    for what, count in counts.items():
        if count > limits[what]:
            fix = "Check that the speaker column holds names." if what == "members" else "Split the recording."
            reading.fault(file, None, f"{recording} has {count:,} {what}, and the limit is {limits[what]:,}. {fix}")
            return False
    return True
