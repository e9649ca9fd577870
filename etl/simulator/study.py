"""Writing a simulated study as an ordinary study folder."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from teamdb.errors import TeamdbError
from teamdb.etl.features import Spans
from teamdb.etl.features.timing import timing
from teamdb.etl.features.windows import Windows
from teamdb.etl.simulator import rule
from teamdb.etl.simulator.talk import Habits, Line, Stays, talk
from teamdb.features import Feature

_WINDOW_S = 15
_SEGMENT_WINDOWS = 24
_SEGMENT_S = _WINDOW_S * _SEGMENT_WINDOWS
_BANNER = "# Simulated by teamdb. Nobody in this study exists.\n"
_CORE = (rule.LEADER, rule.ANSWERER, "anaesthetist", "circulator")
_OPTIONAL = ("assistant_surgeon", "technician")
# For each voice feature in eGeMAPS's units: its mean, its SD between members and within one, and a harsh voice's shift.
_VOICE = {"loudness": (0.7, 0.07, 0.1, 0.6), "hnr": (8.0, 0.6, 0.8, -4.0), "alpha_ratio": (-16.0, 1.5, 1.5, 5.0)}

Targets = Mapping[str, Sequence[float]]


def simulate(
    folder: str | Path, *, teams: int = 15, seed: int = 0, name: str = "demo", targets: Targets = rule.WEIGHTS
) -> Path:
    """Write a simulated study of about an hour for each team, as a folder that `load` reads.

    Args:
        folder: Where to write it. Only an earlier simulation is ever overwritten.
        teams: How many teams there are, each with one recording.
        seed: The same seed gives the same study.
        name: The study's name.
        targets: For each target, how much its ratings depend on answered requests, on off-topic talk and on the
            leader's harsh voice. Default: five dimensions of teamwork in surgery.

    Returns:
        The folder.
    """
    folder = Path(folder)
    settings = folder / "study.toml"
    if folder.exists() and any(folder.iterdir()):
        if not settings.is_file() or not settings.read_bytes().startswith(_BANNER.encode()[:-1]):
            raise TeamdbError(f"{folder} holds files that are not a simulated study. Choose an empty folder.")
        for old in folder.glob("transcripts/simulated-*.csv"):
            old.unlink()
    (folder / "transcripts").mkdir(parents=True, exist_ok=True)
    declared = "".join(f"\n[targets.{dimension}]\nscale = [1, 7]\n" for dimension in targets)
    settings.write_text(f'{_BANNER}name = "{name}"\nsimulated = true\n{declared}', encoding="utf-8")

    rater_bias = np.random.default_rng([seed]).normal(0, 0.25, 3)
    sheets: dict[str, list[pd.DataFrame]] = {"members": [], "features": [], "ratings": []}
    for number in range(1, teams + 1):
        recording = f"simulated-{number:02}"
        transcript, tables = _operation(np.random.default_rng([seed, number]), rater_bias, targets)
        transcript.to_csv(folder / "transcripts" / f"{recording}.csv", index=False)
        tables["members"].insert(2, "team", f"team-{number:02}")
        for kind, table in tables.items():
            table.insert(0, "recording", recording)
            sheets[kind].append(table)
    for kind, parts in sheets.items():
        pd.concat(parts).to_csv(folder / f"{kind}.csv", index=False)
    return folder


def _operation(
    random: np.random.Generator, rater_bias: np.ndarray, targets: Targets
) -> tuple[pd.DataFrame, dict[str, pd.DataFrame]]:
    """One recording's transcript, and its rows of each sheet."""
    segments = int(random.integers(8, 14))
    stays = _stays(random, segments * _SEGMENT_S)
    roles = list(stays)
    transcript = _transcript(random, segments, stays)

    grid = Windows(_WINDOW_S * 1000, segments * _SEGMENT_WINDOWS)
    start_ms, end_ms = ((transcript[side] * 1000).round().to_numpy(np.int64) for side in ("start", "end"))
    speech = Spans(pd.Index(roles).get_indexer(transcript["speaker"]), start_ms, end_ms)
    speech_s = timing(speech, grid, len(roles))[Feature("timing", "speech_s")]  # [window, member]
    harsh = speech.chosen(transcript.pop("harsh").to_numpy())
    voice = _voice(random, grid.touched(harsh.slot, harsh.start_ms, harsh.end_ms, len(roles)))

    ratings = []
    for segment in range(segments):
        windows = slice(segment * _SEGMENT_WINDOWS, (segment + 1) * _SEGMENT_WINDOWS)
        shares = rule.causes(roles, speech_s[windows], voice["loudness"][windows], voice["hnr"][windows])
        for rater, bias in enumerate(rater_bias, 1):
            row = {
                "rater": f"simulated-rater-{rater}",
                "start": segment * _SEGMENT_S,
                "end": (segment + 1) * _SEGMENT_S,
            }
            ratings.append(row | {name: _rating(random, weights, shares, bias) for name, weights in targets.items()})
    members = [
        {"member": role, "role": role, "leader": role == rule.LEADER, "joined": joined, "left": left}
        for role in roles
        for joined, left in stays[role]
    ]
    t, slot = np.nonzero(speech_s)
    spans = {"member": np.array(roles)[slot], "start": t * _WINDOW_S, "end": (t + 1) * _WINDOW_S}
    features = pd.DataFrame(spans | {name: values[t, slot] for name, values in voice.items()})
    return transcript, {"members": pd.DataFrame(members), "features": features, "ratings": pd.DataFrame(ratings)}


def _transcript(random: np.random.Generator, segments: int, stays: Stays) -> pd.DataFrame:
    """A team's habits vary around its temperament from segment to segment."""
    temperament = random.normal([0.5, -0.8, -1.1], 0.7)
    lines: list[Line] = []
    for segment in range(segments):
        habits = Habits(*expit(temperament + random.normal(0, 1.2, 3)))
        lines += talk(random, segment * _SEGMENT_S, (segment + 1) * _SEGMENT_S, habits, stays)
    return pd.DataFrame(map(asdict, lines)).sort_values(["start", "end"], ignore_index=True)


def _rating(random: np.random.Generator, weights: Sequence[float], shares: np.ndarray, bias: float) -> int:
    noisy = rule.true_rating(weights, shares) + bias + random.normal(0, 0.5)
    return int(np.clip(round(noisy), 1, 7))


def _stays(random: np.random.Generator, duration_s: int) -> Stays:
    """The circulator steps out once, the assistant comes late, and the technician leaves early."""

    def moment(low: float, high: float) -> int:
        return int(random.uniform(low, high) * duration_s)

    stays: Stays = {role: [(0, duration_s)] for role in _CORE}
    away = moment(0.2, 0.7)
    stays["circulator"] = [(0, away), (away + moment(0.04, 0.12), duration_s)]
    partial: Stays = {"assistant_surgeon": [(moment(0.02, 0.2), duration_s)], "technician": [(0, moment(0.6, 0.95))]}
    return stays | {role: partial[role] for role in _OPTIONAL if random.random() < 0.6}


def _voice(random: np.random.Generator, harsh: np.ndarray) -> dict[str, np.ndarray]:
    """[window, member], as `harsh` is: each member's own level, noise, and a shift where the voice is harsh."""
    voice = {}
    for name, (mean, between_members, within_member, shift) in _VOICE.items():
        levels = random.normal(mean, between_members, harsh.shape[1])  # [member]
        voice[name] = (random.normal(levels, within_member, harsh.shape) + shift * harsh).round(3)
    return voice
