"""Segments as padded dense tensors. Shapes use S segments, T windows, N member slots and F feature columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple, Self

import torch
from torch import Tensor

from teamdb.features import Feature
from teamdb.segments import Segment
from teamdb.targets import Target

if TYPE_CHECKING:
    from torch_geometric.data import Data, InMemoryDataset


class Column(NamedTuple):
    """A number, one level of a category, or one dimension of a vector."""

    feature: Feature
    part: str | int | None = None

    def __str__(self) -> str:
        separator = "=" if self.feature.kind == "category" else "."
        return self.feature.name if self.part is None else f"{self.feature.name}{separator}{self.part}"


class Member(NamedTuple):
    name: str
    role: str | None = None
    thresholds: tuple[float, ...] = ()  # of their voice, which set its behavior class


class Batch(NamedTuple):
    """What a model reads. Everything is float, so that gradients can reach the edges too."""

    x: Tensor  # [S, T, N, F], encoded, and zero where nobody is present
    present: Tensor  # [S, T, N]
    broadcast: Tensor  # [S, T, N listeners, N speakers]
    identity: Tensor  # [S, T, N]: an edge into this state from the same member one window earlier
    roles: Tensor  # [S, N, roles]: one-hot, over the commonest roles of the training teams
    floor: Tensor  # [S, T, N, 4]: who holds the floor, from `teamdb.learn.data.talk_shares`


def edge_list(present: Tensor, broadcast: Tensor, identity: Tensor) -> tuple[Tensor, Tensor]:
    """PyG's `edge_index` over all the segments' states in order, and each edge's type: 0 broadcast, 1 identity."""
    node = (present.flatten().cumsum(0) - 1).reshape(present.shape)
    row, t, listener, speaker = broadcast.nonzero(as_tuple=True)
    own, later, member = identity.nonzero(as_tuple=True)
    sources = torch.cat([node[row, t, speaker], node[own, later - 1, member]])
    targets = torch.cat([node[row, t, listener], node[own, later, member]])
    return torch.stack([sources, targets]), torch.cat([torch.zeros_like(t), torch.ones_like(later)])


@dataclass(frozen=True)
class Graphs:
    """Time-expanded graphs as the database holds them, one for each of `segments`."""

    values: Tensor  # [S, T, N, F] float32, NaN where unmeasured
    present: Tensor  # [S, T, N] bool
    broadcast: Tensor  # [S, T, N listeners, N speakers] bool
    identity: Tensor  # [S, T, N] bool
    columns: tuple[Column, ...]
    segments: tuple[Segment, ...]
    members: tuple[tuple[Member, ...], ...]  # for each segment, who is in each slot
    teams: dict[str, str | None] = field(default_factory=dict)  # for each recording
    target: Target | None = None
    window_s: float = 15

    def __len__(self) -> int:
        return len(self.segments)

    def take(self, rows: Sequence[int]) -> Self:
        """Some of the graphs, with no more member slots than they need."""
        members = tuple(self.members[row] for row in rows)
        index, slots = torch.tensor(rows, dtype=torch.long), max(map(len, members), default=0)
        return replace(
            self,
            values=self.values[index, :, :slots],
            present=self.present[index, :, :slots],
            broadcast=self.broadcast[index, :, :slots, :slots],
            identity=self.identity[index, :, :slots],
            segments=tuple(self.segments[row] for row in rows),
            members=members,
        )

    def prefix(self, length: int) -> Self:
        """The first `length` windows of each graph."""
        return replace(
            self,
            values=self.values[:, :length],
            present=self.present[:, :length],
            broadcast=self.broadcast[:, :length],
            identity=self.identity[:, :length],
            segments=tuple(replace(segment, windows=min(segment.windows, length)) for segment in self.segments),
        )

    def team(self, row: int) -> str:
        """A recording with no team is its own."""
        recording = self.segments[row].recording
        return self.teams.get(recording) or recording

    def has(self, name: str) -> bool:
        return any(str(column) == name for column in self.columns)

    def position(self, name: str) -> int:
        return [str(column) for column in self.columns].index(name)

    def column(self, name: str) -> Tensor:
        """[S, T, N]: the values of the column with this name, such as `speech_s` or `role=nurse`."""
        return self.values[..., self.position(name)]

    def aligned(self, columns: tuple[Column, ...]) -> Tensor:
        """[S, T, N, columns]: the values in other columns, which are found by name."""
        if columns == self.columns:
            return self.values
        positions = {column: position for position, column in enumerate(self.columns)}
        # A category's level that these graphs never take is 0, but a feature that they lack is unmeasured.
        lacking = torch.tensor([0.0, torch.nan]).expand(*self.present.shape, 2)
        features = {column.feature for column in self.columns}
        index = [positions.get(column, -2 if column.feature in features else -1) for column in columns]
        return torch.cat([self.values, lacking], -1)[..., index]

    def to_pyg(self, row: int = 0) -> Data:
        """One graph as PyG `Data`, with a node for each state.

        `edge_type` is 0 for broadcast and 1 for identity. `x` holds the stored values, with 0 where `measured` is
        false. `t` is each node's window, and `member` its position in `members`. `y` is the position of the
        outcome among the target's levels, or a numeric target's value.
        """
        from torch_geometric.data import Data

        present, segment = self.present[row], self.segments[row]
        edge_index, edge_type = edge_list(*(of[row, None] for of in (self.present, self.broadcast, self.identity)))
        values, (windows, slots) = self.values[row][present], present.nonzero(as_tuple=True)
        return Data(
            x=values.nan_to_num(0),
            measured=~values.isnan(),
            edge_index=edge_index,
            edge_type=edge_type,
            t=windows + segment.t,
            member=slots,
            members=[member.name for member in self.members[row]],
            columns=[str(column) for column in self.columns],
            recording=segment.recording,
            team=self.team(row),
            y=self._label(segment),
        )

    def to_dataset(self) -> InMemoryDataset:
        """The graphs as a PyG data set. With a target, it has those that are scored."""
        from torch_geometric.data import InMemoryDataset

        dataset = InMemoryDataset()
        rows = [row for row, segment in enumerate(self.segments) if segment.scored or not self.target]
        dataset.data, dataset.slices = dataset.collate([self.to_pyg(row) for row in rows])
        return dataset

    def _label(self, segment: Segment) -> Tensor | None:
        if self.target is None or segment.outcome is None:
            return None
        return torch.tensor([self.target.levels.index(segment.outcome) if self.target.levels else segment.outcome])
