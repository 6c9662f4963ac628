"""LDA's E step (Hoffman et al. 2010) for many sentences at once, on all cores."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

Bag = Sequence[tuple[int, int]]
"""A sentence's words, each with its count."""

_TOLERANCE = 1e-3
_BAGS_AT_ONCE = 1024


def _exp_expected_log(dirichlet: Tensor) -> Tensor:
    return (dirichlet.digamma() - dirichlet.sum(-1, keepdim=True).digamma()).exp()


def infer(
    bags: Sequence[Bag], word_weights: np.ndarray, alpha: np.ndarray, start: np.ndarray, iterations: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each bag's gamma [n, K], iterated from `start`, and the topics' expected word counts [K, V]."""
    by_word = torch.tensor(np.ascontiguousarray(word_weights.T))
    gamma, prior = torch.tensor(start, dtype=by_word.dtype), torch.tensor(alpha, dtype=by_word.dtype)
    expected = torch.zeros_like(by_word)
    by_length = torch.tensor([len(bag) for bag in bags], dtype=torch.long).argsort(stable=True)
    for block in by_length.split(_BAGS_AT_ONCE) if bags else ():
        words, counts = _padded([bags[position] for position in block.tolist()])
        weights, counts = by_word[words], counts.to(by_word.dtype)
        gamma[block] = _converge(weights, counts, prior, gamma[block], iterations)
        theta = _exp_expected_log(gamma[block])[:, None]
        phi = theta * weights * _over_normaliser(counts, weights, theta).mT
        expected.index_add_(0, words.flatten(), phi.flatten(0, 1))
    return gamma.numpy(), expected.T.numpy()


def _padded(bags: list[Bag]) -> tuple[Tensor, Tensor]:
    longest = max(len(bags[-1]), 1)
    entries = torch.from_numpy(np.array([[*bag, *[(0, 0)] * (longest - len(bag))] for bag in bags], np.int64))
    return entries[..., 0], entries[:, None, :, 1]


def _over_normaliser(counts: Tensor, weights: Tensor, theta: Tensor) -> Tensor:
    return counts / (theta @ weights.mT + torch.finfo(theta.dtype).tiny ** 0.5)


def _converge(weights: Tensor, counts: Tensor, alpha: Tensor, gamma: Tensor, iterations: int) -> Tensor:
    """Each bag stops when it has settled, so that its result does not depend on the others."""
    moving = torch.arange(len(gamma))
    for _ in range(iterations):
        previous = gamma[moving]
        theta = _exp_expected_log(previous)[:, None]
        gamma[moving] = updated = alpha + (theta * (_over_normaliser(counts, weights, theta) @ weights))[:, 0]
        goes_on = (updated - previous).abs().mean(-1) >= _TOLERANCE
        if not goes_on.any():
            break
        if not goes_on.all():
            moving, weights, counts = moving[goes_on], weights[goes_on], counts[goes_on]
    return gamma
