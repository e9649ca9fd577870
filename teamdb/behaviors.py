"""The papers' behavior classes. Three acoustic thresholds do not show a feeling, so pages say what was measured."""

from typing import Any

SILENT = "Silent"

# In the order of loudness, harmonics-to-noise ratio and alpha ratio as binary digits, with 1 for high.
CLASSES = (
    "Withdrawn/Disengaged",
    "Restrained Conflict",
    "Calm-Cooperative",
    "Quiet Authority",
    "Agitated/Over-aroused",
    "Dominant-Aggressive",
    "Engaged-Cooperative",
    "Calm Leader",
)


def classify(voice: Any, thresholds: Any) -> Any:
    """The position in `CLASSES` of each loudness, harmonics-to-noise ratio and alpha ratio [..., 3].

    >>> import numpy as np
    >>> CLASSES[classify(np.array([1.3, 4.0, -11.0]), (0.7, 8.0, -16.0))]
    'Dominant-Aggressive'
    """
    return (voice > thresholds) @ [4, 2, 1]


def as_measured(name: str) -> str:
    """What was measured, for a class's name.

    >>> as_measured("Dominant-Aggressive"), as_measured("Silent")
    ('louder, rougher, brighter', 'silent')
    """
    if name not in CLASSES:
        return name.lower()
    sides = (("quieter", "louder"), ("rougher", "clearer"), ("darker", "brighter"))
    digits = f"{CLASSES.index(name):03b}"
    return ", ".join(high if digit == "1" else low for (low, high), digit in zip(sides, digits, strict=True))
