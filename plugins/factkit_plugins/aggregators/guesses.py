"""The baselines that do not read: TARSA's Table 3."""

import torch
from torch import Tensor, nn

from factkit import Aggregation, Aggregator, Encoding
from factkit.modeling.masking import masked_mean


@Aggregator.register("majority")
class Majority(Aggregator):
    """Always the label that is most frequent in training. Among choices, the first."""

    learns = False
    shares: Tensor

    def build(self, width: int, outputs: int) -> None:
        self.register_buffer("shares", torch.full((outputs,), 1 / outputs))

    def observe(self, label_shares: Tensor) -> None:
        self.shares.copy_(label_shares)

    def forward(self, encoding: Encoding) -> Aggregation:
        return Aggregation(self.shares.clamp_min(1e-9).log().expand(len(encoding.nodes), -1))


@Aggregator.register("random")
class RandomGuess(Aggregator):
    """A fixed random projection. Over the encoder `text-hash`, every label is equally likely."""

    learns = False
    projection: Tensor

    def build(self, width: int, outputs: int) -> None:
        self.register_buffer("projection", nn.init.orthogonal_(torch.empty(width, outputs)).contiguous())

    def forward(self, encoding: Encoding) -> Aggregation:
        return Aggregation(masked_mean(encoding.nodes, encoding.mask).detach() @ self.projection)
