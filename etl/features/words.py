"""How many words members said."""

import numpy as np

from teamdb.etl.features import Measured
from teamdb.etl.features.material import Material
from teamdb.etl.features.windows import last_window
from teamdb.features import Feature


def measure(material: Material) -> Measured:
    """An utterance's words count in the window in which it ends."""
    if not any(material.texts):
        return {}
    speech = material.speech
    ended = last_window(speech.start_ms, speech.end_ms, material.grid.window_ms)  # [utterance]
    counts = np.array([len(text.split()) for text in material.texts])  # [utterance]
    totals = material.grid.total(ended, speech.slot, material.member_count, counts)  # [window, member]
    return {Feature("words", "words"): totals.astype(int)}
