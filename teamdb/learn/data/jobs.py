"""A job: what one fold of one target gives a model to learn from. Its runs differ only in their seed."""

import hashlib
import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from teamdb.learn.data.graphs import Batch

# What a job's runs have learned, by name. The seeds lie along each tensor's first dimension.
Weights = dict[str, Tensor]


class Shape(NamedTuple):
    """What a model must be built for. Its outputs are `ordered` if they are the ratings of a scale."""

    windows: int
    inputs: int
    roles: int
    outputs: int
    ordered: bool = False


@dataclass(frozen=True)
class Examples:
    graphs: Batch
    encoded: Tensor  # [segments, 3, outputs]: their outcomes, from `Objective.encode`

    def __len__(self) -> int:
        return len(self.encoded)


@dataclass(frozen=True)
class Job:
    """`key` names its randomness. The final fold has no `validation`."""

    key: str
    training: Examples
    validation: Examples | None = None

    @property
    def shape(self) -> Shape:
        _, windows, _, inputs = self.training.graphs.x.shape
        wanted, distances, _ = self.training.encoded.unbind(1)
        return Shape(windows, inputs, self.training.graphs.roles.shape[-1], wanted.shape[-1], bool(distances.any()))

    @property
    def slots(self) -> int:
        return self.training.graphs.x.shape[2]

    def steps_per_epoch(self, batch_size: int) -> int:
        return math.ceil(len(self.training) / batch_size)

    def generator(self, *seed: int) -> torch.Generator:
        """The randomness of one seed's run, or without a seed that which all the job's runs share."""
        digest = hashlib.sha256(repr((self.key, *seed)).encode()).digest()
        return torch.Generator().manual_seed(int.from_bytes(digest[:7]))
