"""How often the skill verdict is true for a linear model on simulated studies, with no effect and with one.

uv run python benchmarks/skill.py
"""

import numpy as np

from teamdb.learn.scores import macro_f1, permutation_p
from teamdb.permutations import ALPHA

TEAMS, FEATURES, CLASSES = 15, 6, 3


def verdict(random: np.random.Generator, correlation: float, permutations: int = 499) -> bool:
    """One study. Features and the rating each have half their variance between teams, and `correlation` is that of the
    rating with the first feature."""
    teams = np.repeat(np.arange(TEAMS), random.integers(8, 14, TEAMS))
    clustered = random.normal(size=(TEAMS, FEATURES + 1))[teams] + random.normal(size=(len(teams), FEATURES + 1))
    x = np.column_stack([clustered[:, 1:], np.ones(len(teams))])
    rating = correlation * x[:, 0] + np.sqrt(1 - correlation**2) * clustered[:, 0]
    labels = np.digitize(rating, [-0.6, 0.6])
    predicted = np.zeros_like(labels)
    for team in range(TEAMS):
        # Class-weighted ridge regression on one-hot labels, leaving the team out.
        rows, wanted = x[teams != team], np.eye(CLASSES)[labels[teams != team]]
        weighted = rows.T * (wanted @ (len(rows) / CLASSES / np.maximum(wanted.sum(0), 1)))
        weights = np.linalg.solve(weighted @ rows + np.eye(x.shape[1]), weighted @ wanted)
        predicted[teams == team] = (x[teams == team] @ weights).argmax(1)
    classes = np.unique(labels)
    return permutation_p(lambda moved: macro_f1(moved, predicted, classes), labels, teams, teams, permutations) <= ALPHA


def rate(correlation: float, studies: int = 500, seed: int = 1) -> float:
    random = np.random.default_rng(seed)
    return float(np.mean([verdict(random, correlation) for _ in range(studies)]))


if __name__ == "__main__":
    for strength in (0, 0.3, 0.5, 0.7):
        print(f"correlation {strength}: skill in {rate(strength):.1%} of 500 studies")
