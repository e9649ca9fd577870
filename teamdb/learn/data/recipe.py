"""The settings of a training run."""

from dataclasses import dataclass, replace
from typing import Self

from teamdb.errors import TeamdbError

DEFAULT = "typed"


@dataclass(frozen=True)
class Recipe:
    """Everything that decides how a run is built and trained, apart from its data and its seed."""

    model: str = DEFAULT
    hidden: int = 32
    layers: int = 2
    epochs: int = 40
    batch_size: int = 32
    learning_rate: float = 0.01
    weight_decay: float = 0.05
    dropout: float = 0.3
    # This share of the loss is on a random prefix of each segment, so that a model can score one that is under way.
    prefix_share: float = 0.25
    # In training, states' embeddings are 16-bit floats where the device computes in those.
    mixed_precision: bool = True
    # On a GPU, `torch.compile` makes epochs faster, after about 20 s for each shape of stack. On a CPU it is slower.
    compiled: bool = False
    # The validation team picks the epoch to keep from those after this share of them.
    validate_from: float = 0.75

    def __post_init__(self) -> None:
        for name in ("hidden", "layers", "epochs", "batch_size"):
            if getattr(self, name) < 1:
                raise TeamdbError(f"{name} must be at least 1.")
        if not 0 <= self.dropout < 1:
            raise TeamdbError("dropout must be at least 0 and below 1.")
        for name in ("prefix_share", "validate_from"):
            if not 0 <= getattr(self, name) <= 1:
                raise TeamdbError(f"{name} must be from 0 to 1.")
        if not (self.learning_rate > 0 and self.weight_decay >= 0):
            raise TeamdbError("learning_rate must be above 0, and weight_decay at least 0.")

    def sized(self, hidden: int | None, layers: int | None, epochs: int | None) -> Self:
        """With those of the three that are given."""
        return replace(
            self,
            hidden=self.hidden if hidden is None else hidden,
            layers=self.layers if layers is None else layers,
            epochs=self.epochs if epochs is None else epochs,
        )
