"""TARSA's aggregation layer (section 3.3)."""

from typing import Literal

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import layer_norm, one_hot, pad

from factkit import Aggregation, Aggregator, Encoding

_EPSILON = 1e-9
# A plain softmax of three lengths could never pass 0.576. Calibration on dev adjusts this factor.
_SHARPNESS = 5.0


def length(vectors: Tensor) -> Tensor:
    """The norm, with a finite gradient at zero."""
    return (vectors.square().sum(-1) + _EPSILON).sqrt()


def squash(vectors: Tensor) -> Tensor:
    """g in Eq. 10: the same direction, with length |v|² / (1 + |v|²)."""
    norm = length(vectors)[..., None]
    return vectors * norm / (1 + norm.square())


def leaky_softmax(logits: Tensor) -> Tensor:
    """A softmax with an extra zero logit, so that a sentence can go to no class."""
    return pad(logits, (0, 1)).softmax(-1)[..., :-1]


def route(votes: Tensor, p_hat: Tensor, iterations: int) -> Tensor:
    """Algorithm 1. Votes [R, N, M, d_o] and activations [R, N] give class capsules [R, M, d_o]."""
    b = torch.zeros_like(votes[..., 0])
    for _ in range(iterations):
        gamma = p_hat[..., None] * leaky_softmax(b)
        o = squash((gamma[..., None] * votes).sum(1))  # Eq. 10
        b = b + (votes * o[:, None]).sum(-1)
    return o


@Aggregator.register("capsule")
class Capsule(Aggregator):
    """Sentences vote for class capsules through dynamic routing. A class's score is its capsule's length.

    Args:
        dimension: The width of a class capsule, d_o.
        iterations: Rounds of routing.
        activation: `share` votes with the standardised node and weighs it by its share of the nodes' norms.
            `norm` is Eq. 9-10 to the letter, whose lengths start near 0 or 1.
        margins: The true class should be longer than the first, and the others shorter than the second.
        down_weight: The weight of the other classes in the margin loss.
        objective: `cross-entropy` trains on the softmax of the lengths, in place of the margin loss.
    """

    def __init__(
        self,
        dimension: PositiveInt = 10,
        iterations: PositiveInt = 3,
        activation: Literal["share", "norm"] = "share",
        margins: tuple[float, float] = (0.9, 0.1),
        down_weight: PositiveFloat = 0.5,
        objective: Literal["margin", "cross-entropy"] = "margin",
    ) -> None:
        super().__init__()
        self.dimension = dimension
        self.iterations = iterations
        self.activation = activation
        self.margins = margins
        self.down_weight = down_weight
        self.objective = objective

    def build(self, width: int, outputs: int) -> None:
        # One matrix a class, shared by all positions: any N works, in any order.
        self.W = nn.Linear(width, outputs * self.dimension, bias=False)

    def forward(self, encoding: Encoding) -> Aggregation:
        u = encoding.nodes.masked_fill(~encoding.mask[..., None], 0).float()
        p_hat = length(u) * encoding.mask
        share = p_hat / p_hat.sum(1, keepdim=True)
        if self.activation == "share":
            u, p_hat = layer_norm(u, u.shape[-1:]), share
        votes = self.W(u).float().unflatten(-1, (-1, self.dimension))  # Eq. 9
        o = route(votes, p_hat, self.iterations)
        # The coupling follows the winning class; a sentence's stance is its own longest vote.
        return Aggregation(scores=length(o), stances=length(votes), weights=share)

    def loss(self, scores: Tensor, labels: Tensor) -> Tensor:
        """The margin loss of Sabour et al. (2017)."""
        if self.objective == "cross-entropy":
            return super().loss(_SHARPNESS * scores, labels)
        upper, lower = self.margins
        is_true = one_hot(labels, scores.shape[-1]).bool()
        too_short, too_long = (upper - scores).relu().square(), (scores - lower).relu().square()
        return torch.where(is_true, too_short, self.down_weight * too_long).sum(-1)

    def probabilities(self, scores: Tensor) -> Tensor:
        return (_SHARPNESS * scores).softmax(-1)
