from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from factkit.data import Row, Task
from factkit.registry import REGISTRIES, Component


@dataclass(frozen=True)
class Encoding:
    """R rows, each with up to N nodes of width D: one node a sentence, in order, padding last."""

    nodes: Tensor  # [R, N, D]
    mask: Tensor  # [R, N], True for real nodes
    claim: Tensor  # [R, D]
    auxiliary: Any = None  # for the encoder's own loss


class Encoder(Component, nn.Module, ABC):
    """Turns rows of claim and evidence into node vectors.

    The constructor does no I/O. `fit` or `load` comes next, and leaves the layers built and `width` set.
    factkit saves and restores the parameters and buffers itself.
    """

    registry = REGISTRIES["encoder"]
    width: int

    def __init__(self) -> None:
        super().__init__()

    def fit(self, rows: Sequence[Row]) -> None:
        """Before training: load pretrained weights, or learn a vocabulary from the training rows."""

    def save(self, folder: Path) -> None:
        """Write what `load` needs other than weights, as JSON, text or safetensors."""

    def load(self, folder: Path) -> None:
        """Build the layers from what `save` wrote, with no network."""

    def prepare(self, rows: Sequence[Row]) -> Sequence[Any]:
        """One small item a row for `forward`, such as token ids. Called once, not once an epoch."""
        return rows

    @abstractmethod
    def forward(self, prepared: Sequence[Any]) -> Encoding:
        """Encode a batch of the items that `prepare` gave."""

    def loss(self, encoding: Encoding, targets: Tensor) -> Tensor | None:
        """An auxiliary loss. `targets` [R] is each row's class; in multiple choice, 1 for the right one."""
        return None

    def pretrained_parameters(self) -> Iterator[nn.Parameter]:
        """The parameters that train at `trainer.pretrained_lr`."""
        return iter(())

    def freeze(self, trained_layers: int, cache: bool) -> None:
        """Freeze all pretrained layers but the top ones. With `cache`, their output may be kept on disk."""

    def pretrained_head(self, task: Task) -> tuple[Tensor, Tensor] | None:
        """The weight [outputs, D] and bias [outputs] of a classifier that already reads these nodes."""
        return None
