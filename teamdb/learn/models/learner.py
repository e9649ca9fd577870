"""What a model is. A `Learner` turns jobs into weights, and weights into a `Predictor`.

Shapes use R seeds, S segments, T windows and P prefixes.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import torch
from torch import Tensor

from teamdb.learn.data.graphs import Batch
from teamdb.learn.data.jobs import Job, Shape, Weights
from teamdb.learn.data.pooling import Totals
from teamdb.learn.data.recipe import Recipe
from teamdb.system.progress import Progress


class ShortCut(Protocol):
    """A quicker way to score edits, for a model that reads sums over windows and looks back only so far."""

    looks_back: int  # how many windows before a state its embedding depends on
    felt_onward: int  # how many windows after an edit it changes

    def totals(self, batch: Batch, spans: Tensor | None = None) -> Totals:
        """As `pooling.totals`, with R as the first dimension."""

    def read_out(self, summed: Totals) -> Tensor:
        """[R, S, P, outputs]: the `Predictor`'s outputs, from its totals."""


class Predictor(Protocol):
    """The trained seeds of one job. What it gives for a prefix must not depend on any later window."""

    @property
    def short_cut(self) -> ShortCut | None: ...

    def outputs(self, batch: Batch, *, prefixes: bool) -> Tensor:
        """[R, S, P, outputs]: logits, or a standard score, for every prefix or else for whole segments (P = 1)."""

    def embeddings(self, batch: Batch) -> Tensor:
        """[R or 1, S, T, any]: a vector for every prefix, by which similar moments are found."""


class Learner(Protocol):
    """A frozen dataclass, so that it can be sent to a worker and copied with another recipe."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def recipe(self) -> Recipe: ...

    @property
    def passes(self) -> int:
        """How often a run goes through its examples. Progress is counted in these."""

    @property
    def stacks(self) -> bool:
        """Whether `fit` may be given several runs at once, and be called from several threads."""

    def fit(
        self, jobs: Sequence[Job], seeds: Sequence[int], device: torch.device, progress: Progress | None = None
    ) -> list[Weights]:
        """Each job's weights. The jobs have one shape, and a run must end the same whichever others it is with."""

    def restore(self, weights: Weights, shape: Shape) -> Predictor: ...


@dataclass(frozen=True)
class RunByRun(ABC):
    """The start of a `Learner` that fits one run at a time on a CPU, as scikit-learn does."""

    recipe: Recipe
    passes = 1
    stacks = True

    @abstractmethod
    def fit_run(self, job: Job, random_state: int) -> Weights:
        """One run's weights, without a dimension for seeds. All runs of a job must give the same shapes."""

    def fit(
        self, jobs: Sequence[Job], seeds: Sequence[int], device: torch.device, progress: Progress | None = None
    ) -> list[Weights]:
        fitted = []
        for job in jobs:
            runs = [self.fit_run(job, job.generator(seed).initial_seed() % 2**32) for seed in seeds]
            fitted.append({name: torch.stack([run[name] for run in runs]) for name in runs[0]})
            if progress:
                progress.advance(len(seeds))
        return fitted
