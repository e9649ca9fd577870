"""From audio to a transcript table: first who spoke when, then what they said."""

from dataclasses import dataclass

RATE = 16_000


@dataclass(frozen=True, order=True)
class Turn:
    start_ms: int
    end_ms: int
    speaker: str
