from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar

from torch import Tensor

if TYPE_CHECKING:
    from factkit.modeling.model import Output


class NamedLosses:
    """How an encoder, an aggregator or a callback adds terms to the objective."""

    loss_weights: ClassVar[Mapping[str, float]] = {}
    """The names that `losses` may give, each with a default weight that `trainer.loss_weights` replaces."""

    def losses(self, output: "Output", labels: Tensor) -> Mapping[str, Tensor]:
        """For a batch: each term's mean over the examples, unweighted. `labels` [B] index `output.scores`."""
        return {}
