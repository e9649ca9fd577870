"""Training beside a stock PyG loop with the same network, batch size and epochs. It needs no database.

    uv run python benchmarks/training.py [TENSORS] [--device cuda] [--model NAME] [--whole]

TENSORS is a file from `teamdb export --format tensors --target T`. Without one, the demo study is simulated. teamdb
runs 10 seeds of every fold, on a CPU for 8 epochs unless --whole is given. PyG runs one of them, and is scaled up.
"""

import argparse
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import stock
import torch
from harness import Timed, at_its_best, row, show, timed
from torch_geometric.loader import DataLoader

from teamdb.etl import simulate
from teamdb.etl.prepare import prepare
from teamdb.features import Feature
from teamdb.learn import read_tensors
from teamdb.learn.data.graphs import Column, Graphs
from teamdb.learn.data.jobs import Examples
from teamdb.learn.data.objective import loss
from teamdb.learn.data.recipe import Recipe
from teamdb.learn.engine import scheduler
from teamdb.learn.engine.devices import choose_device
from teamdb.learn.materialize import cut, tensors
from teamdb.learn.models import learner_for
from teamdb.learn.networks.stacked_loop import schedule
from teamdb.learn.validation import cross_validation, metrics
from teamdb.learn.validation.task import Fold, Task, plan_folds
from teamdb.store.reading.timelines import unstored

SEEDS = 10


def task_of(graphs: Graphs) -> Task:
    scored = graphs.take([at for at, segment in enumerate(graphs.segments) if segment.scored])
    return Task(graphs.target, scored, [scored.team(row) for row in range(len(scored))])


def simulated_tasks() -> list[Task]:
    with tempfile.TemporaryDirectory() as folder:
        prepared = prepare(simulate(Path(folder)), {})
    lines = [unstored(graph, 0) for graph in prepared.graphs]
    targets = prepared.study.targets.values()
    return [task_of(replace(tensors(lines, cut(lines, target, 24)), target=target)) for target in targets]


def with_text(task: Task, width: int = 768) -> Task:
    """With random vectors in place of a language model's, wherever someone speaks."""
    graphs, feature = task.graphs, Feature("text", "text", "vector")
    vectors = torch.randn(*graphs.present.shape, width).masked_fill(
        ~(graphs.column("speaking") > 0)[..., None], torch.nan
    )
    columns = graphs.columns + tuple(Column(feature, at) for at in range(width))
    return replace(task, graphs=replace(graphs, values=torch.cat([graphs.values, vectors], -1), columns=columns))


def stock_run(task: Task, fold: Fold, recipe: Recipe, device: torch.device, prebuilt: bool, seed: int = 0) -> tuple:
    """One run's training, timed without its preparation, and the fold's held-out scores."""
    job, encoder, objective = cross_validation.prepare(task, fold)

    def listed(examples: Examples) -> list:
        return [
            stock.data(examples.graphs, at, recipe.model == "typed", y=examples.encoded[at, None])
            for at in range(len(examples))
        ]

    torch.manual_seed(seed)
    network = stock.Stock(recipe, job.shape).to(device)
    loader = DataLoader(listed(job.training), recipe.batch_size, shuffle=True)
    batches = [batch.to(device) for batch in loader] if prebuilt else loader
    optimizer = torch.optim.AdamW(
        network.parameters(), recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True
    )
    rates = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: schedule(step, recipe.epochs * len(loader)))

    def train() -> float:
        for batch in (batch.to(device) for _ in range(recipe.epochs) for batch in batches):
            optimizer.zero_grad()
            (mean := loss(network(batch), batch.y).mean()).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimizer.step()
            rates.step()
        return mean.item()

    measured, held = timed(train), encoder(task.graphs.take(task.segments_of(fold.held_out)))
    (batch,) = DataLoader(listed(Examples(held, torch.zeros(len(held.x), 1))), len(held.x))
    return measured, objective.decode(network.eval()(batch.to(device)).detach().cpu(), task.target)


def epochs_alone(tasks: list[Task], plan: list[Fold], recipe: Recipe, device: torch.device) -> Timed:
    """What twice the epochs take longer. As in the baseline's time, no preparation or scoring is left in that."""
    jobs = [cross_validation.prepare(task, fold)[0] for task in tasks for fold in plan]
    once, twice = (
        timed(lambda own=own: len(list(scheduler.fit(jobs, learner_for(own), range(SEEDS), device))))
        for own in (recipe, replace(recipe, epochs=2 * recipe.epochs))
    )
    return twice._replace(seconds=twice.seconds - once.seconds)


def rows(
    name: str, tasks: list[Task], device: torch.device, model: str, epochs: int, folds: int | None = None
) -> Iterator[dict]:
    recipe, plan = Recipe(model, epochs=epochs), plan_folds(tasks[0].teams, folds)
    runs = len(tasks) * len(plan) * SEEDS
    ours = timed(
        lambda: cross_validation.cross_validate(tasks, learner_for(recipe), range(SEEDS), device, folds, final=False)
    )
    parts = {f"Training {model}: {runs} runs, {epochs} epochs": ours}
    if device.type == "cuda":
        parts["Its epochs alone"] = epochs_alone(tasks, plan, recipe, device)
        compiled = replace(recipe, compiled=True)
        parts["The whole, compiled"] = timed(
            lambda: cross_validation.cross_validate(
                tasks, learner_for(compiled), range(SEEDS), device, folds, final=False
            )
        )
        parts["Its epochs alone, compiled"] = epochs_alone(tasks, plan, compiled, device)
    stock_run(tasks[0], plan[0], replace(recipe, epochs=1), device, False)
    for prebuilt, baseline in ((False, "PyG DataLoader"), (True, "PyG, batches built beforehand")):
        theirs = at_its_best(lambda prebuilt=prebuilt: stock_run(tasks[0], plan[0], recipe, device, prebuilt)[0])
        yield from (row(work, name, own, baseline, theirs, runs) for work, own in parts.items())


def same_results(name: str, task: Task, device: torch.device, seeds: int = 5) -> None:
    """PyG's loop has no loss on prefixes, so here teamdb's has none."""
    recipe, plan = Recipe("te-gin", prefix_share=0), plan_folds(task.teams, 5)
    ours = cross_validation.cross_validate([task], learner_for(recipe), range(seeds), device, 5, final=False)[0].scores
    theirs = torch.zeros_like(ours)
    for seed, fold in ((seed, fold) for seed in range(seeds) for fold in plan):
        theirs[seed, task.segments_of(fold.held_out)] = stock_run(task, fold, recipe, device, False, seed)[1]
    figures = (metrics.figure(task, own.numpy()) for own in (ours, theirs))
    print(f"{name}, te-gin, teamdb and PyG: " + " and ".join(f"{f.mean():.3f} ± {f.std(ddof=1):.3f}" for f in figures))


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("tensors", nargs="?")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--model", action="append")
    parser.add_argument("--whole", action="store_true")
    given = parser.parse_args()
    device, tasks = (
        choose_device(given.device),
        [task_of(read_tensors(given.tensors))] if given.tensors else simulated_tasks(),
    )
    epochs, name = Recipe.epochs if given.whole or device.type != "cpu" else 8, given.tensors or "demo"
    show(
        [
            one
            for model in given.model or ("te-gin", "te-gat", "typed")
            for one in rows(name, tasks, device, model, epochs)
        ]
    )
    same_results(name, tasks[0], device)


if __name__ == "__main__":
    main()
