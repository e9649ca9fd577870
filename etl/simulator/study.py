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
from teamdb.etl.simulator.talk import Habits, Line, talk
from teamdb.features import Feature

_WINDOW_S, _SEGMENT_WINDOWS = 15, 24
_SEGMENT_S = _WINDOW_S * _SEGMENT_WINDOWS
_BANNER = "# Simulated by teamdb. Nobody in this study exists.\n"
_CORE = (rule.LEADER, rule.ANSWERER, "anaesthetist", "circulator")
_OPTIONAL = ("assistant_surgeon", "technician")

Targets = Mapping[str, Sequence[float]]
Stays = dict[str, list[tuple[float, float]]]


def simulate(
    folder: str | Path, *, teams: int = 15, seed: int = 0, name: str = "demo", targets: Targets = rule.WEIGHTS
) -> Path:
    """Write a simulated study of about an hour for each team. Only an earlier simulation is ever overwritten.

    `targets` gives each target's weights of the three causes.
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
    segments = int(random.integers(8, 14))
    stays = _stays(random, segments * _SEGMENT_S)
    roles = list(stays)
    temperament = random.normal([0.5, -0.8, -1.1], 0.7)
    lines: list[Line] = []
    for segment in range(segments):
        habits = Habits(*expit(temperament + random.normal(0, 1.2, 3)))
        lines += talk(random, segment * _SEGMENT_S, (segment + 1) * _SEGMENT_S, habits, stays)
    transcript = pd.DataFrame(map(asdict, lines)).sort_values(["start", "end"], ignore_index=True)

    grid = Windows(_WINDOW_S * 1000, segments * _SEGMENT_WINDOWS)
    start_ms, end_ms = ((transcript[side] * 1000).round().to_numpy(np.int64) for side in ("start", "end"))
    speech = Spans(pd.Index(roles).get_indexer(transcript["speaker"]), start_ms, end_ms)
    speech_s = timing(speech, grid, len(roles))[Feature("timing", "speech_s")]
    harsh = transcript.pop("harsh").to_numpy()
    voice = _voice(random, grid.touched(speech.slot[harsh], start_ms[harsh], end_ms[harsh], len(roles)))

    t, slot = np.nonzero(speech_s)
    spans = {"member": np.array(roles)[slot], "start": t * _WINDOW_S, "end": (t + 1) * _WINDOW_S}
    ratings = []
    for segment in range(segments):
        own = slice(segment * _SEGMENT_WINDOWS, (segment + 1) * _SEGMENT_WINDOWS)
        shares = rule.causes(roles, speech_s[own], voice["loudness"][own], voice["hnr"][own])
        for rater, bias in enumerate(rater_bias, 1):
            noisy = {
                name: rule.true_rating(weights, shares) + bias + random.normal(0, 0.5)
                for name, weights in targets.items()
            }
            span = {"rater": f"simulated-rater-{rater}", "start": own.start * _WINDOW_S, "end": own.stop * _WINDOW_S}
            ratings.append(span | {name: int(np.clip(round(value), 1, 7)) for name, value in noisy.items()})
    members = [
        {"member": role, "role": role, "leader": role == rule.LEADER, "joined": joined, "left": left}
        for role, own_stays in stays.items()
        for joined, left in own_stays
    ]
    features = pd.DataFrame(spans | {name: values[t, slot] for name, values in voice.items()})
    return transcript, {"members": pd.DataFrame(members), "features": features, "ratings": pd.DataFrame(ratings)}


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
    """[window, member] in eGeMAPS's units: each member's own level, noise, and a shift where the voice is harsh."""
    shapes = {"loudness": (0.7, 0.07, 0.1, 0.6), "hnr": (8.0, 0.6, 0.8, -4.0), "alpha_ratio": (-16.0, 1.5, 1.5, 5.0)}
    return {
        name: (random.normal(random.normal(level, between, harsh.shape[1]), within, harsh.shape) + shift * harsh).round(
            3
        )
        for name, (level, between, within, shift) in shapes.items()
    }
