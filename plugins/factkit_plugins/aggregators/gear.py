"""GEAR (Zhou et al. 2019)."""

from dataclasses import replace
from typing import Literal

import torch
from pydantic import NonNegativeInt, PositiveInt
from torch import Tensor, nn

from factkit import Aggregator, Encoding
from factkit.modeling.masking import masked_softmax
from factkit_plugins.aggregators.pooling import Pooling, pool_max, pool_mean


class PerceptronAttention(nn.Module):
    """Weights over nodes, from a two-layer perceptron on a query and a node joined."""

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.score = nn.Sequential(nn.Linear(2 * width, hidden), nn.ReLU(), nn.Linear(hidden, 1, bias=False))

    def forward(self, queries: Tensor, nodes: Tensor, mask: Tensor) -> Tensor:
        """[R, Q, D], [R, N, D] or one set for each query [R, Q, N, D], and [R, N] give [R, Q, N]."""
        nodes = nodes[:, None] if nodes.ndim == 3 else nodes
        joined = torch.cat(torch.broadcast_tensors(queries[:, :, None], nodes), -1)
        return masked_softmax(self.score(joined).squeeze(-1), mask[:, None])


@Aggregator.register("gear")
class Gear(Pooling):
    """GEAR: in each evidence reasoning layer every node attends to all nodes. Then they are pooled.

    Args:
        layers: Evidence reasoning layers.
        hidden: The width of each attention's perceptron.
        pooling: `attention` is guided by the claim.
    """

    def __init__(
        self,
        layers: NonNegativeInt = 2,
        hidden: PositiveInt = 64,
        pooling: Literal["attention", "max", "mean"] = "attention",
    ) -> None:
        super().__init__()
        self.layers = layers
        self.hidden = hidden
        self.pooling = pooling

    def build(self, width: int, outputs: int) -> None:
        super().build(width, outputs)
        self.reasoning = nn.ModuleList(PerceptronAttention(width, self.hidden) for _ in range(self.layers))
        self.attention = PerceptronAttention(width, self.hidden) if self.pooling == "attention" else None

    def pool(self, encoding: Encoding) -> tuple[Tensor, Tensor]:
        h, mask = encoding.nodes, encoding.mask
        sources = torch.diag_embed(mask.to(h.dtype))  # How much of each sentence each node holds.
        for attention in self.reasoning:
            alpha = attention(h, h, mask)
            h, sources = alpha @ h, alpha @ sources
        if self.attention is None:
            pooled, weights = (pool_max if self.pooling == "max" else pool_mean)(replace(encoding, nodes=h))
        else:
            weights = self.attention(encoding.claim[:, None], h, mask)[:, 0]
            pooled = (weights[..., None] * h).sum(1)
        return pooled, (weights[..., None] * sources).sum(1)
