"""Example-based counterfactuals: the ratings paper's Algorithm 2.

For each prefix in turn, retrieve the most similar prefix that ended well, rank what its members did by saliency, and
return the first thing that this team did otherwise. As in the paper, nothing checks that the change helps.
"""

from collections.abc import Callable

from torch import Tensor

from teamdb.explain.edits import Edit
from teamdb.explain.goal import Goal
from teamdb.explain.matching import match_by_role
from teamdb.explain.saliency import speech_saliency
from teamdb.learn.ensemble import Ensemble
from teamdb.learn.tensors import Graphs

# From a prefix length and embeddings [count, width] to the nearest good example of each, where there is one.
Retrieve = Callable[[int, Tensor], list[Graphs | None]]


def first_differences(graphs: Graphs, ensemble: Ensemble, goal: Goal, retrieve: Retrieve) -> dict[int, Edit]:
    """One edit for each of the graphs' rows that differs from its examples. All rows advance together."""
    embeddings = ensemble.prefixes(graphs)
    found: dict[int, Edit] = {}
    for length in range(1, embeddings.shape[1] + 1):
        rows = [row for row, segment in enumerate(graphs.segments) if row not in found and segment.windows >= length]
        rows = [row for row in rows if embeddings[row, length - 1].any()]
        for row, example in zip(rows, retrieve(length, embeddings[rows, length - 1]) if rows else [], strict=True):
            if example and (edit := _first_difference(graphs.take([row]).prefix(length), example, ensemble, goal)):
                found[row] = edit
    return dict(sorted(found.items()))


def _first_difference(prefix: Graphs, example: Graphs, ensemble: Ensemble, goal: Goal) -> Edit | None:
    saliency, partner = speech_saliency(ensemble, example, goal), match_by_role(example, prefix)
    mine, theirs = prefix.column("speaking")[0], example.column("speaking")[0]
    for position in saliency.flatten().argsort(descending=True, stable=True).tolist():
        t, slot = divmod(position, saliency.shape[1])
        both_there = slot in partner and example.present[0, t, slot] and prefix.present[0, t, partner[slot]]
        if both_there and mine[t, partner[slot]] != theirs[t, slot]:
            return Edit(t, partner[slot], example, slot)
    return None
