"""From stored values to a model's input. An encoder is fitted on one fold's training graphs and kept with its model."""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from itertools import groupby
from typing import Any, Self

import torch
from torch import Tensor

from teamdb.features import Feature
from teamdb.learn.data.graphs import Batch, Column, Graphs
from teamdb.learn.data.talk_shares import floor

VECTOR_DIMENSIONS = 16
POOLED_ROLES = 8

# Standard scores are cut off here, so that one wild value cannot swamp a segment.
_LIMIT = 6.0


@dataclass(frozen=True)
class Encoder:
    """Numbers are standardized, categories are one-hot, and vectors are cut to their principal components.

    An unmeasured value counts as the mean and raises a flag, so it is never mistaken for a zero. Columns are found
    by name: one that the training graphs never showed, such as a new role, is ignored.
    """

    columns: tuple[Column, ...]
    centre: Tensor  # [columns]
    projection: Tensor  # [columns, inputs that are not flags]
    flagged: Tensor  # the positions of the columns whose absence is an input
    roles: Tensor  # the positions of the commonest roles' columns

    @classmethod
    def fit(cls, graphs: Graphs) -> Self:
        values = graphs.values[graphs.present]
        columns: list[Column] = []
        flags: dict[bytes, int] = {}
        centres, blocks = [], []
        for feature, numbered in groupby(enumerate(graphs.columns), key=lambda item: item[1].feature):
            index = [position for position, _ in numbered]
            rows = values[:, index[0] : index[-1] + 1]
            missing = rows[:, 0].isnan()
            if missing.all():
                continue
            used, centre, block = _fit_feature(feature, rows[~missing].double())
            if not len(used) or not (missing.any() or block.shape[1]):
                continue
            if missing.any():
                flags.setdefault(missing.numpy().tobytes(), len(columns))
            columns += [graphs.columns[index[position]] for position in used]
            centres.append(centre)
            blocks.append(block)
        held = {c: values[:, graphs.columns.index(c)].nansum() for c in columns if c.feature.name == "role"}
        commonest = sorted(held, key=lambda column: -held[column])[:POOLED_ROLES]
        return cls(
            tuple(columns),
            torch.cat([torch.zeros(0), *centres]).float(),
            torch.block_diag(torch.zeros(0, 0), *blocks).float(),
            torch.tensor(list(flags.values()), dtype=torch.long),
            torch.tensor(sorted(map(columns.index, commonest)), dtype=torch.long),
        )

    @property
    def features(self) -> list[Feature]:
        return list(dict.fromkeys(column.feature for column in self.columns))

    @property
    def width(self) -> int:
        return self.projection.shape[1] + len(self.flagged)

    def inputs_of(self, groups: Collection[str]) -> Tensor:
        """[width]: which inputs come from these groups of features."""
        own = torch.tensor([column.feature.group in groups for column in self.columns])
        return torch.cat([(self.projection[own] != 0).any(0), own[self.flagged]])

    def __call__(self, graphs: Graphs) -> Batch:
        values, present = graphs.aligned(self.columns), graphs.present.float()
        scores = ((values - self.centre).nan_to_num(0) @ self.projection).clamp(-_LIMIT, _LIMIT)
        x = torch.cat([scores, values[..., self.flagged].isnan().float()], -1) * present.unsqueeze(-1)
        roles = values[..., self.roles].nan_to_num(0).amax(1)
        held = floor(self.talk(graphs), present)
        return Batch(x, present, graphs.broadcast.float(), graphs.identity.float(), roles, held)

    def talk(self, graphs: Graphs) -> Tensor:
        """[S, T, N]: the share of each window in which each member speaks.

        It is zero for a model that learned without `speech_s`, even where the graphs have it.
        """
        if not (graphs.has("speech_s") and any(feature.name == "speech_s" for feature in self.features)):
            return torch.zeros(graphs.present.shape)
        return graphs.column("speech_s").nan_to_num(0) / graphs.window_s

    def state(self) -> tuple[list[Any], dict[str, Tensor]]:
        """The encoder as JSON and tensors."""
        tensors = {"centre": self.centre, "projection": self.projection, "flagged": self.flagged, "roles": self.roles}
        return [[asdict(column.feature), column.part] for column in self.columns], tensors

    @classmethod
    def from_state(cls, columns: list[Any], tensors: dict[str, Tensor]) -> Self:
        return cls(tuple(Column(Feature(**feature), part) for feature, part in columns), **tensors)


def _fit_feature(feature: Feature, rows: Tensor) -> tuple[list[int], Tensor, Tensor]:
    """Which of a feature's columns are used, their centre, and their projection onto the inputs."""
    if feature.kind == "category":
        used = rows.any(0).nonzero().flatten().tolist()
        return used, torch.zeros(len(used)), torch.eye(len(used))
    centre = rows.mean(0)
    centred = rows - centre
    variances, axes = torch.linalg.eigh(centred.T @ centred / len(rows))
    keep = (variances > 1e-12 * (1 + centre.square().mean())).nonzero().flatten()[-VECTOR_DIMENSIONS:]
    # One scale for all components keeps the weak ones weak.
    return list(range(rows.shape[1])), centre, axes[:, keep] / variances[keep].mean().sqrt()
