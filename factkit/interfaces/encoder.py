from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from factkit.data import Row, Task
from factkit.registry import REGISTRIES, Component


@dataclass(frozen=True)
class Tokens:
    """Each node's token states, for an aggregator that `reads_tokens`."""

    states: Tensor  # [R, N, T, D]
    mask: Tensor  # [R, N, T], True for real tokens
    in_claim: Tensor  # [R, N, T], True for the claim's


@dataclass(frozen=True)
class Encoding:
    """R rows, each with up to N nodes of width D: one node a sentence, in order, padding last."""

    nodes: Tensor  # [R, N, D]
    mask: Tensor  # [R, N], True for real nodes
    claim: Tensor  # [R, D]
    auxiliary: Any = None  # for the encoder's own loss
    tokens: Tokens | None = None
    topical_weights: Tensor | None = None  # [R, N], added by the coherence layer
    states: Tensor | None = None  # [R, N, S], for a decider to learn from, if they say more than the nodes


class PretrainedHooks:
    """What matters only to an encoder that wraps a large pretrained model. Any other can ignore them all."""

    def pretrained_parameters(self) -> Iterator[nn.Parameter]:
        """The parameters that train at `trainer.pretrained_lr`."""
        return iter(())

    def pretrained_head(self, task: Task) -> tuple[Tensor, Tensor] | None:
        """The weight [outputs, D] and bias [outputs] of a classifier that already reads these nodes."""
        return None

    def freeze(self, trained_layers: int, cache: bool) -> None:
        """Freeze all pretrained layers but the top ones. With `cache`, their output may be kept on disk."""

    def checkpoint_gradients(self) -> bool:
        """Recompute activations in the backward pass to save memory if possible, and say whether it will."""
        return False

    def cache_prepared(self) -> None:
        """Training's word that `prepare` may keep its work on disk. Prediction never gives it."""

    def truncated(self, rows: Sequence[Row]) -> Sequence[bool] | None:
        """For each node of each row, whether `prepare` cuts its text. None if that is unknown.

        Prediction reads such a text in windows.
        """
        return None

    def give_tokens(self) -> None:
        """The aggregator reads `Encoding.tokens`, so fill them in if possible."""


class Encoder(Component, PretrainedHooks, nn.Module, ABC):
    """Turns rows of claim and evidence into node vectors.

    Write `forward` and set `width`. With a vocabulary or pretrained weights, add `fit`, `prepare`, `save`
    and `load`: the constructor does no I/O, and `fit` or `load` leaves the layers built.
    factkit saves and restores the parameters and buffers itself.
    """

    registry = REGISTRIES["encoder"]
    width: int

    def __init__(self) -> None:
        super().__init__()

    @abstractmethod
    def forward(self, prepared: Sequence[Any]) -> Encoding:
        """Encode a batch of the items that `prepare` gave."""

    def prepare(self, rows: Sequence[Row]) -> Sequence[Any]:
        """One small item a row for `forward`, such as token ids. Called once, not once an epoch."""
        return rows

    def fit(self, rows: Sequence[Row]) -> None:
        """Before training: load pretrained weights, or learn a vocabulary from the training rows."""

    def save(self, folder: Path) -> None:
        """Write what `load` needs other than weights, as JSON, text or safetensors."""

    def load(self, folder: Path) -> None:
        """Build the layers from what `save` wrote, with no network."""

    def loss(self, encoding: Encoding, targets: Tensor) -> Tensor | None:
        """An auxiliary loss. `targets` [R] is each row's class; in multiple choice, 1 for the right one."""
        return None
