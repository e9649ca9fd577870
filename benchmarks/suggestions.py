"""Whether suggestions truly help, by the simulator's own rule applied to the edited segment.

    uv run python benchmarks/suggestions.py [SEED ...] [--seeds N] [--model M]

Each seed is a simulated study of 15 teams, with the five OTAS targets and one that only chat harms. Every segment
rated 3 or less is explained by models that never saw its team.
"""

import argparse
import sys

import numpy as np
import pandas as pd
from harness import own_home

import teamdb
from teamdb.etl import load, simulate
from teamdb.etl.simulator import rule
from teamdb.explain.editing.edits import apply
from teamdb.explain.editing.search import Search
from teamdb.explain.editing.states import Edit
from teamdb.explain.evaluation import sample
from teamdb.explain.explainer import METHODS
from teamdb.explain.methods import greedy
from teamdb.learn import train
from teamdb.store.reading.catalog import find_study
from teamdb.store.reading.models import find_model

TARGETS = {**rule.WEIGHTS, "chat_only": (0.0, -1.3, 0.0)}
LOW = 3


def true_gain(search: Search, edits: list[Edit]) -> float:
    before, after = (
        rule.true_rating(
            TARGETS[search.trial.goal.target.name],
            rule.causes(
                [member.role for member in graph.members[0]],
                *(graph.column(name)[0].nan_to_num(0).numpy() for name in ("speech_s", "loudness", "hnr")),
            ),
        )
        for graph in (search.trial.graph, apply(search.trial.graph, edits))
    )
    return after - before


def has_effect(role: str, target: str) -> bool:
    answers, chat, harsh = TARGETS[target]
    return bool(
        {rule.LEADER: answers or harsh, rule.ANSWERER: answers, **dict.fromkeys(rule.BYSTANDERS, chat)}.get(role)
    )


def judged(search: Search) -> list[dict]:
    """Each method's first suggestion, and each piece of fixed advice followed at a random moment where it applies."""
    target, members, rows = search.trial.goal.target.name, search.trial.states.members, []
    for name, method in METHODS.items():
        edits = list(found[0].edits) if (found := method(search)) else []
        gain = true_gain(search, edits) / max(len(edits), 1)
        idle = any(not has_effect(members[edit.slot].role, target) for edit in edits)
        rows.append({"method": name, "gain": gain, "helps": gain > 1e-9, "no_effect_role": idle})
    advice: dict[str, list[Edit]] = {}
    for edit in greedy.link_edits(search) + greedy.behavior_edits(search):
        does = search.trial.states.behavior(edit.slot, edit.values) if edit.change == "voice" else edit.change
        if has_effect(members[edit.slot].role, target):
            advice.setdefault(f"fixed: {members[edit.slot].role} {does}", []).append(edit)
    random = np.random.default_rng(0)
    for name, edits in advice.items():
        gains = np.array([true_gain(search, [edits[at]]) for at in random.permutation(len(edits))[:4]])
        rows.append({"method": name, "gain": gains.mean(), "helps": (gains > 1e-9).mean(), "no_effect_role": False})
    return [row | {"target": target} for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("studies", nargs="*", type=int, default=[7003])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--model", default="typed")
    given, rows = parser.parse_args(), []
    with own_home() as folder, teamdb.connect() as db:
        for seed in given.studies:
            name = f"simulated-{seed}"
            load(db, simulate(folder / name, seed=seed, name=name, targets=TARGETS))
            train(db, study=name, model=given.model, seeds=given.seeds, folds=5)
            for target in TARGETS:
                model = find_model(db, find_study(db, name), target, None)
                low = [pair for pair in sample(db, model, [], 10_000) if pair[1].trial.graph.segments[0].outcome <= LOW]
                rows += [row for _, search in low for row in judged(search)]

    table = pd.DataFrame(rows)
    counts = table[table["method"] == "verified"].groupby("target").size()
    # Fixed advice that cannot be followed in a segment gains nothing there.
    means = table.groupby(["target", "method"]).sum().astype(float).div(counts, level="target", axis=0).reset_index()
    fixed = means["method"].str.startswith("fixed")
    best = means.loc[means[fixed].groupby("target")["gain"].idxmax()]
    print(best[["target", "method"]].to_string(index=False), file=sys.stderr)
    means = pd.concat([means[~fixed], best.assign(method="best fixed")])
    for figure in ("helps", "gain", "no_effect_role"):
        own = means.pivot(index="target", columns="method", values=figure)[[*METHODS, "best fixed"]]
        own.loc["all"] = own.mul(counts, axis=0).sum() / counts.sum()
        print(f"\n{figure}\n{own.assign(segments=counts).round(3).to_string()}")


if __name__ == "__main__":
    main()
