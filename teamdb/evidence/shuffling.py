"""Shuffling labels in a way that respects teams."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np


def shufflings(teams: np.ndarray, count: int, *, in_sequence: bool) -> Iterator[np.ndarray]:
    """Seeded permutations of the observations: for each, the one whose label it takes.

    A team takes all the labels of one team that has as many, which may be itself. It shuffles them, unless they are
    `in_sequence`: neighbouring stretches are alike, which would pass for an effect, so those only rotate.
    """
    by_size = defaultdict(list)
    for team in np.unique(teams):
        observations = np.flatnonzero(teams == team)
        by_size[len(observations)].append(observations)
    random = np.random.default_rng(0)
    for _ in range(count):
        donors = np.zeros(len(teams), int)
        for size, equals in by_size.items():
            for taking, giving in zip(equals, random.permutation(equals), strict=True):
                donors[taking] = np.roll(giving, random.integers(size)) if in_sequence else random.permutation(giving)
        yield donors
