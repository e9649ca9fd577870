"""Segments as padded dense tensors. Shapes use S segments, T windows, N member slots and F feature columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import torch
from torch import Tensor

from teamdb.features import Feature
from teamdb.segments import Segment
from teamdb.targets import Target

if TYPE_CHECKING:
    from torch_geometric.data import Data, InMemoryDataset


class Column(NamedTuple):
    """A column of the states' table: a number, one level of a category, or one dimension of a vector."""

    feature: Feature
    part: str | int | None = None

    def __str__(self) -> str:
        separator = "=" if self.feature.kind == "category" else "."
        return self.feature.name if self.part is None else f"{self.feature.name}{separator}{self.part}"

    def to_json(self) -> list[Any]:
        return [asdict(self.feature), self.part]

    @classmethod
    def from_json(cls, stored: list[Any]) -> Column:
        feature, part = stored
        return cls(Feature(**feature), part)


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
    talk_shares: Tensor  # [S, T, N, 4]: see `talk_shares`


def edge_list(present: Tensor, broadcast: Tensor, identity: Tensor) -> tuple[Tensor, Tensor]:
    """PyG's `edge_index` over all the segments' states in order, and each edge's type: 0 broadcast, 1 identity."""
    node = (present.flatten().cumsum(0) - 1).reshape(present.shape)  # [S, T, N]: each state's number
    segment, t, listener, speaker = broadcast.nonzero(as_tuple=True)
    broadcasts = torch.stack([node[segment, t, speaker], node[segment, t, listener]])
    segment, t, member = identity.nonzero(as_tuple=True)
    identities = torch.stack([node[segment, t - 1, member], node[segment, t, member]])
    edge_type = torch.cat([torch.zeros_like(broadcasts[0]), torch.ones_like(identities[0])])
    return torch.cat([broadcasts, identities], 1), edge_type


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

    @property
    def outcomes(self) -> list[Any]:
        return [segment.outcome for segment in self.segments]

    def take(self, positions: Sequence[int]) -> Self:
        """The graphs at these positions, with no more member slots than they need."""
        members = tuple(self.members[position] for position in positions)
        slots = max(map(len, members), default=0)
        index = torch.tensor(positions, dtype=torch.long)
        return replace(
            self,
            values=self.values[index, :, :slots],
            present=self.present[index, :, :slots],
            broadcast=self.broadcast[index, :, :slots, :slots],
            identity=self.identity[index, :, :slots],
            segments=tuple(self.segments[position] for position in positions),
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

    def team(self, position: int) -> str:
        """A recording with no team is its own."""
        recording = self.segments[position].recording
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
        # A category's level that these graphs never take is 0, but a feature that they lack is unmeasured.
        stand_ins = torch.tensor([0.0, torch.nan]).expand(*self.present.shape, 2)
        zero = len(self.columns)
        unmeasured = zero + 1
        positions = {column: position for position, column in enumerate(self.columns)}
        features = {column.feature for column in self.columns}
        index = [positions.get(column, zero if column.feature in features else unmeasured) for column in columns]
        return torch.cat([self.values, stand_ins], -1)[..., index]

    def to_pyg(self, position: int = 0) -> Data:
        """One graph as PyG `Data`, with a node for each state.

        `edge_type` is 0 for broadcast and 1 for identity. `x` holds the stored values, with 0 where `measured` is
        false. `t` is each node's window, and `member` its position in `members`. `y` is the position of the
        outcome among the target's levels, or a numeric target's value.
        """
        from torch_geometric.data import Data

        graph = self.take([position])
        (segment,) = graph.segments
        edge_index, edge_type = edge_list(graph.present, graph.broadcast, graph.identity)
        values = graph.values[graph.present]
        _, windows, slots = graph.present.nonzero(as_tuple=True)
        return Data(
            x=values.nan_to_num(0),
            measured=~values.isnan(),
            edge_index=edge_index,
            edge_type=edge_type,
            t=windows + segment.t,
            member=slots,
            members=[member.name for member in self.members[position]],
            columns=[str(column) for column in self.columns],
            recording=segment.recording,
            team=self.team(position),
            y=self._label(segment),
        )

    def to_dataset(self) -> InMemoryDataset:
        """The graphs as a PyG data set. With a target, it has those that are scored."""
        from torch_geometric.data import InMemoryDataset

        dataset = InMemoryDataset()
        scored = [position for position, segment in enumerate(self.segments) if segment.scored or not self.target]
        dataset.data, dataset.slices = dataset.collate(list(map(self.to_pyg, scored)))
        return dataset

    def _label(self, segment: Segment) -> Tensor | None:
        if self.target is None or segment.outcome is None:
            return None
        return torch.tensor([self.target.levels.index(segment.outcome) if self.target.levels else segment.outcome])
