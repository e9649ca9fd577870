"""CoDy (Qu, Gomm and Färber, 2025): a tree search for the fewest removed events that flip a prediction.

An event is one member's speech in one window, and the prediction is the log-odds of the goal. The policy is CoDy's
"local impact": every single removal is tried first, and unexplored children are taken in the order of those rewards.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from teamdb.explain.editing.search import Search, Suggestion
from teamdb.explain.editing.states import Edit
from teamdb.explain.editing.trial import Trial

CANDIDATES = 64
STEPS = 300
EXPLOITATION = 2 / 3
# A reward above this means that the prediction has flipped.
_FLIPPED = 1


@dataclass
class _Node:
    """A set of removed events. `waiting` are the events that have not yet been tried as its children."""

    removed: frozenset[int]
    waiting: list[int]
    reward: float = 0.0
    value: float = 0.0
    visits: int = 1
    finished: bool = False
    children: list[_Node] = field(default_factory=list)

    def revisit(self) -> None:
        self.visits += 1
        weight = 1 + sum(child.visits for child in self.children)
        self.value = (self.reward + sum(child.value * child.visits for child in self.children)) / weight


class _Rewards:
    """How far a set of removals moves the prediction from its `original` margin toward zero."""

    def __init__(self, trial: Trial, events: list[Edit], original: float) -> None:
        self._trial = trial
        self._events = events
        self._original = original
        self._by_removed: dict[frozenset[int], float] = {}

    def of(self, parent: frozenset[int], event: int) -> float:
        if parent | {event} not in self._by_removed:
            self._score_children(parent)
        return self._by_removed[parent | {event}]

    def _score_children(self, parent: frozenset[int]) -> None:
        """All of them together, since that costs little more than one."""
        remaining = [event for event in range(len(self._events)) if event not in parent]
        edited = self._trial.after([self._events[event] for event in sorted(parent)])
        scores = edited.each([self._events[event] for event in remaining])
        for event, margin in zip(remaining, self._trial.goal.margin(scores.mean(0)).tolist(), strict=True):
            self._by_removed.setdefault(parent | {event}, max(0, (margin - self._original) / -self._original))


def cody(search: Search) -> list[Suggestion]:
    trial = search.trial
    latest_speech = np.argwhere(search.editable & trial.states.speaking)[-CANDIDATES:]
    events = [trial.states.silence(t, slot) for t, slot in latest_speech]
    original = trial.goal.margin(trial.scores.mean(0)).item()
    if original >= 0 or not events:
        return []
    evaluated = _explore(_Rewards(trial, events, original), len(events))
    flipping = [node for node in evaluated if node.reward > _FLIPPED]
    if flipping:
        best = min(flipping, key=lambda node: (len(node.removed), -node.value))
    else:
        best = max(evaluated, key=lambda node: node.reward)
    return [Suggestion([events[event] for event in sorted(best.removed)])] if best.reward > 0 else []


def _explore(rewards: _Rewards, event_count: int) -> list[_Node]:
    """Every node that the search scores. Once a set flips the prediction, only sets up to its size are tried."""
    policy = sorted(range(event_count), key=lambda event: -rewards.of(frozenset(), event))
    root = _Node(frozenset(), list(policy))
    evaluated = []
    depth = event_count
    for _ in range(STEPS):
        path = _select(root, depth)
        if not path:
            break
        parent = path[-1]
        event = parent.waiting.pop(0)
        reward = rewards.of(parent.removed, event)
        removed = parent.removed | {event}
        waiting = [other for other in policy if other not in removed]
        child = _Node(removed, waiting, reward, value=reward, visits=2, finished=reward > _FLIPPED)
        parent.children.append(child)
        evaluated.append(child)
        for node in reversed(path):
            node.revisit()
        if child.finished:
            depth = len(removed)
            if depth == 1:
                break
    return evaluated


def _select(node: _Node, depth: int) -> list[_Node]:
    """The way down to the node whose next child is to be scored, or nothing if all below `node` is finished."""
    while not node.finished and len(node.removed) < depth:
        exploration = (1 - EXPLOITATION) * math.sqrt(math.log(node.visits))
        upper_bounds = [
            (EXPLOITATION * child.value + exploration / math.sqrt(child.visits), position)
            for position, child in enumerate(node.children)
            if not child.finished
        ]
        best_bound, best_child = max(upper_bounds, default=(-math.inf, None))
        if node.waiting and exploration >= best_bound:
            return [node]
        if best_child is None:
            break
        below = _select(node.children[best_child], depth)
        if below:
            return [node, *below]
    node.finished = True
    return []
