"""The aggregators that TARSA compares with capsules (Table 5): pool the nodes, then one linear layer."""

from abc import abstractmethod

import torch
from torch import Tensor, nn

from factkit import Aggregation, Aggregator, Encoding
from factkit.modeling.masking import masked_mean, masked_softmax


class Pooling(Aggregator):
    def build(self, width: int, outputs: int) -> None:
        self.classifier = nn.Linear(width, outputs)

    @abstractmethod
    def pool(self, encoding: Encoding) -> tuple[Tensor, Tensor]:
        """The pooled vectors [R, D], and each node's share in them [R, N]."""

    def forward(self, encoding: Encoding) -> Aggregation:
        pooled, weights = self.pool(encoding)
        return Aggregation(self.classifier(pooled), self.classifier(encoding.nodes), weights)

    def start_from(self, weight: Tensor, bias: Tensor) -> bool:
        self.classifier.load_state_dict({"weight": weight, "bias": bias})
        return True


def _real_nodes(encoding: Encoding, padding: float = 0.0) -> Tensor:
    return encoding.nodes.masked_fill(~encoding.mask[..., None], padding)


def _equal_shares(encoding: Encoding) -> Tensor:
    return encoding.mask / encoding.mask.sum(1, keepdim=True)


def pool_max(encoding: Encoding) -> tuple[Tensor, Tensor]:
    nodes = _real_nodes(encoding, -torch.inf)
    pooled = nodes.amax(1)
    wins = (nodes == pooled[:, None]).sum(-1)
    return pooled, wins / wins.sum(1, keepdim=True)


def pool_mean(encoding: Encoding) -> tuple[Tensor, Tensor]:
    return masked_mean(encoding.nodes, encoding.mask), _equal_shares(encoding)


@Aggregator.register("max")
class MaxPooling(Pooling):
    """Each feature's largest value among the nodes."""

    def pool(self, encoding: Encoding) -> tuple[Tensor, Tensor]:
        return pool_max(encoding)


@Aggregator.register("sum")
class SumPooling(Pooling):
    """The sum of the nodes."""

    def pool(self, encoding: Encoding) -> tuple[Tensor, Tensor]:
        return _real_nodes(encoding).sum(1), _equal_shares(encoding)


@Aggregator.register("mean")
class MeanPooling(Pooling):
    """The mean of the nodes."""

    def pool(self, encoding: Encoding) -> tuple[Tensor, Tensor]:
        return pool_mean(encoding)


@Aggregator.register("attention")
class AttentionPooling(Pooling):
    """The nodes weighted by their scaled dot product with a projection of the claim."""

    def build(self, width: int, outputs: int) -> None:
        super().build(width, outputs)
        self.query = nn.Linear(width, width)

    def pool(self, encoding: Encoding) -> tuple[Tensor, Tensor]:
        nodes = _real_nodes(encoding)
        scores = (nodes * self.query(encoding.claim)[:, None]).sum(-1) / nodes.shape[-1] ** 0.5
        weights = masked_softmax(scores, encoding.mask)
        return (weights[..., None] * nodes).sum(1), weights
