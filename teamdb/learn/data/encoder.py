"""From stored values to a model's input. An encoder is fitted on one fold's training graphs and kept with its model."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor

from teamdb.features import Feature
from teamdb.learn.data.graphs import Batch, Column, Graphs
from teamdb.learn.data.talk_shares import talk_shares

VECTOR_DIMENSIONS = 16
POOLED_ROLES = 8

# Standard scores are cut off here, so that one wild value cannot swamp a segment.
_LIMIT = 6.0


class _Encoding(NamedTuple):
    """How one feature becomes inputs."""

    columns: list[Column]  # those of its columns that are used
    centre: Tensor  # [columns]
    projection: Tensor  # [columns, inputs]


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
        states = graphs.values[graphs.present]  # [states, columns]
        by_feature = [list(columns) for _, columns in groupby(graphs.columns, key=lambda column: column.feature)]
        encodings: list[_Encoding] = []
        used: list[Column] = []
        # Features that are unmeasured in just the same states share one flag.
        flags: dict[bytes, int] = {}
        for columns, values in zip(by_feature, states.split(list(map(len, by_feature)), 1), strict=True):
            unmeasured = values[:, 0].isnan()
            if unmeasured.all():
                continue
            encoding = _fit_feature(columns, values[~unmeasured].double())
            tells_something = unmeasured.any() or encoding.projection.shape[1] > 0
            if not (encoding.columns and tells_something):
                continue
            if unmeasured.any():
                flags.setdefault(unmeasured.numpy().tobytes(), len(used))
            encodings.append(encoding)
            used += encoding.columns

        roles = [column for column in used if column.feature.name == "role"]
        roles.sort(key=lambda role: -states[:, graphs.columns.index(role)].nansum())
        return cls(
            tuple(used),
            torch.cat([torch.zeros(0), *(encoding.centre for encoding in encodings)]).float(),
            torch.block_diag(torch.zeros(0, 0), *(encoding.projection for encoding in encodings)).float(),
            torch.tensor(list(flags.values()), dtype=torch.long),
            torch.tensor(sorted(map(used.index, roles[:POOLED_ROLES])), dtype=torch.long),
        )

    @property
    def features(self) -> list[Feature]:
        return list(dict.fromkeys(column.feature for column in self.columns))

    @property
    def width(self) -> int:
        return self.projection.shape[1] + len(self.flagged)

    def inputs_of(self, groups: Collection[str]) -> Tensor:
        """[width]: which inputs come from these groups of features."""
        in_groups = torch.tensor([column.feature.group in groups for column in self.columns])
        return torch.cat([(self.projection[in_groups] != 0).any(0), in_groups[self.flagged]])

    def __call__(self, graphs: Graphs) -> Batch:
        values = graphs.aligned(self.columns)
        present = graphs.present.float()
        standardized = ((values - self.centre).nan_to_num(0) @ self.projection).clamp(-_LIMIT, _LIMIT)
        flags = values[..., self.flagged].isnan().float()
        return Batch(
            x=torch.cat([standardized, flags], -1) * present.unsqueeze(-1),
            present=present,
            broadcast=graphs.broadcast.float(),
            identity=graphs.identity.float(),
            roles=values[..., self.roles].nan_to_num(0).amax(1),
            talk_shares=talk_shares(self.talk(graphs), present),
        )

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
        return [column.to_json() for column in self.columns], tensors

    @classmethod
    def from_state(cls, columns: list[Any], tensors: dict[str, Tensor]) -> Self:
        return cls(tuple(map(Column.from_json, columns)), **tensors)


def _fit_feature(columns: list[Column], measured: Tensor) -> _Encoding:
    """From one feature's values [states, columns]."""
    if columns[0].feature.kind == "category":
        occurring = [column for column, occurs in zip(columns, measured.any(0), strict=True) if occurs]
        return _Encoding(occurring, torch.zeros(len(occurring)), torch.eye(len(occurring)))
    centre = measured.mean(0)
    centred = measured - centre
    variances, axes = torch.linalg.eigh(centred.T @ centred / len(measured))
    above_rounding = variances > 1e-12 * (1 + centre.square().mean())
    strongest = above_rounding.nonzero().flatten()[-VECTOR_DIMENSIONS:]
    # One scale for all components keeps the weak ones weak.
    return _Encoding(columns, centre, axes[:, strongest] / variances[strongest].mean().sqrt())
