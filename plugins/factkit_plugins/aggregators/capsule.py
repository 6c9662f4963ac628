"""TARSA's aggregation layer (section 3.3)."""

from typing import Literal

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import layer_norm, one_hot, pad

from factkit import Aggregator, Encoding
from factkit.interfaces.aggregator import EvidenceCapsules, RoutedAggregation

_EPSILON = 1e-9
# A plain softmax of three lengths could never pass 0.576. Calibration on dev adjusts this factor.
_SHARPNESS = 5.0
# A classifier's logit z becomes a vote of 2 + z / 2. A confident 4, -2, -2 then gives about the margins.
_VOTE_AT_ZERO, _VOTE_PER_LOGIT = 2.0, 0.5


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


def class_capsules(votes: Tensor, p_hat: Tensor, couplings: Tensor) -> Tensor:
    gamma = p_hat[..., None] * couplings
    return squash((gamma[..., None] * votes).sum(1))  # Eq. 10


def couple(votes: Tensor, p_hat: Tensor, iterations: int) -> Tensor:
    """The couplings [R, N, M] of Algorithm 1's last round."""
    b = torch.zeros_like(votes[..., 0])
    for _ in range(iterations - 1):
        o = class_capsules(votes, p_hat, leaky_softmax(b))
        b = b + (votes * o[:, None]).sum(-1)
    return leaky_softmax(b)


def route(votes: Tensor, p_hat: Tensor, iterations: int) -> Tensor:
    """Algorithm 1. Votes [R, N, M, d_o] and activations [R, N] give class capsules [R, M, d_o]."""
    return class_capsules(votes, p_hat, couple(votes, p_hat, iterations))


def _shares(values: Tensor) -> Tensor:
    return values / values.sum(1, keepdim=True)


@Aggregator.register("capsule")
class Capsule(Aggregator):
    """Sentences vote for class capsules through dynamic routing. A class's score is its capsule's length.

    Args:
        dimension: The width of a class capsule, d_o.
        iterations: Rounds of routing.
        activation: `share` votes with the standardised node and weighs it by its share of the nodes' norms.
            `norm` is Eq. 9-10 to the letter, whose lengths start near 0 or 1. `attention` votes with
            the node as it is and weighs it by the coherence layer's attention; only this form can start
            from a pretrained classifier.
        margins: The true class should be longer than the first, and the others shorter than the second.
        down_weight: The weight of the other classes in the margin loss.
        objective: `cross-entropy` trains on the softmax of the lengths, in place of the margin loss.
    """

    def __init__(
        self,
        dimension: PositiveInt = 10,
        iterations: PositiveInt = 3,
        activation: Literal["share", "norm", "attention"] = "share",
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
        self.W = nn.Linear(width, outputs * self.dimension, bias=self.activation == "attention")

    def forward(self, encoding: Encoding) -> RoutedAggregation:
        u, p_hat = self._inputs(encoding)
        votes = self.W(u).float().unflatten(-1, (-1, self.dimension))  # Eq. 9
        o = route(votes, p_hat, self.iterations)
        couplings = couple(votes.detach(), p_hat.detach(), self.iterations)
        # The coupling follows the winning class; a sentence's stance is its own longest vote.
        return RoutedAggregation(length(o), length(votes), _shares(p_hat), couplings=couplings)

    def _inputs(self, encoding: Encoding) -> tuple[Tensor, Tensor]:
        """What each node votes with, and its activation."""
        mask = encoding.mask
        if self.activation == "attention" and isinstance(encoding, EvidenceCapsules):
            return encoding.poses.masked_fill(~mask[..., None], 0), encoding.activations
        u = encoding.nodes.masked_fill(~mask[..., None], 0).float()
        if self.activation == "attention":
            return u, _shares(mask)
        p_hat = length(u) * mask
        return (layer_norm(u, u.shape[-1:]), _shares(p_hat)) if self.activation == "share" else (u, p_hat)

    @torch.no_grad()
    def start_from(self, weight: Tensor, bias: Tensor) -> bool:
        """A vote's first number follows its class's logit. The rest are the same for all classes.

        A sentence's longest vote is then for the classifier's verdict.
        """
        if self.activation != "attention":
            return False
        if len(weight) > 1:  # Only the differences count, and a vote far below zero would be long again.
            weight, bias = weight - weight.mean(0), bias - bias.mean()
        else:  # A choice's score is the difference of two logits.
            weight, bias = weight / 2, bias / 2
        W, offset = self.W.weight.unflatten(0, (len(weight), -1)), self.W.bias.view(len(weight), -1)
        W[:] = 0.1 * W[0]  # Not zero, where a length has no gradient.
        offset.zero_()
        W[:, 0], offset[:, 0] = _VOTE_PER_LOGIT * weight, _VOTE_AT_ZERO + _VOTE_PER_LOGIT * bias
        return True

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
