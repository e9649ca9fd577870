"""CoDy (Qu, Gomm and Färber, 2025): a tree search for the fewest removed events that flip a prediction.

An event is one member's speech in one window, and the prediction is the log-odds of the goal. The policy is CoDy's
"local impact": every single removal is tried first, and unexplored children are taken in the order of those rewards.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from teamdb.explain.editing.search import Search, Suggestion

CANDIDATES, STEPS, EXPLOITATION = 64, 300, 2 / 3


@dataclass
class _Node:
    removed: frozenset[int]
    reward: float = 0.0
    value: float = 0.0
    visits: int = 1
    finished: bool = False
    waiting: list[int] = field(default_factory=list)
    children: list[_Node] = field(default_factory=list)


def cody(search: Search) -> list[Suggestion]:
    trial, own = search.trial, search.trial.states
    events = [own.silence(t, slot) for t, slot in np.argwhere(search.editable & own.speaking)[-CANDIDATES:]]
    original = trial.goal.margin(trial.scores.mean(0)).item()
    if original >= 0 or not events:
        return []
    rewards: dict[frozenset[int], float] = {}

    def reward(parent: frozenset[int], event: int) -> float:
        """Above 1 the sign has flipped. Siblings are scored together, since that costs little more than one."""
        if parent | {event} not in rewards:
            rest = [other for other in range(len(events)) if other not in parent]
            scores = trial.after([events[at] for at in sorted(parent)]).each([events[at] for at in rest])
            for other, margin in zip(rest, trial.goal.margin(scores.mean(0)).tolist(), strict=True):
                rewards.setdefault(parent | {other}, max(0, (margin - original) / -original))
        return rewards[parent | {event}]

    policy = sorted(range(len(events)), key=lambda event: -reward(frozenset(), event))
    root, evaluated, depth = _Node(frozenset(), waiting=list(policy)), [], len(events)
    for _ in range(STEPS):
        if not (path := _select(root, depth)):
            break
        parent, event = path[-1], path[-1].waiting.pop(0)
        gained, removed = reward(parent.removed, event), parent.removed | {event}
        child = _Node(removed, gained, gained, 2, gained > 1, [other for other in policy if other not in removed])
        parent.children.append(child)
        evaluated.append(child)
        for node in reversed(path):
            node.visits += 1
            weight = 1 + sum(other.visits for other in node.children)
            node.value = (node.reward + sum(other.value * other.visits for other in node.children)) / weight
        if child.finished:
            depth = len(removed)
            if depth == 1:
                break
    hits = [node for node in evaluated if node.reward > 1]
    best = min(hits, key=lambda n: (len(n.removed), -n.value)) if hits else max(evaluated, key=lambda n: n.reward)
    return [Suggestion([events[at] for at in sorted(best.removed)])] if best.reward > 0 else []


def _select(node: _Node, depth: int) -> list[_Node]:
    """The way down to the node whose next child is to be scored, or nothing if all below `node` is finished."""
    while not node.finished and len(node.removed) < depth:
        explore = (1 - EXPLOITATION) * math.sqrt(math.log(node.visits))
        bounds = [
            (EXPLOITATION * child.value + explore / math.sqrt(child.visits), at)
            for at, child in enumerate(node.children)
            if not child.finished
        ]
        if node.waiting and (not bounds or explore >= max(bounds)[0]):
            return [node]
        if not bounds:
            break
        if below := _select(node.children[max(bounds)[1]], depth):
            return [node, *below]
    node.finished = True
    return []
