"""Tensor operations over padded nodes. A mask is True at the real ones."""

import torch
from torch import Tensor


def masked_softmax(scores: Tensor, mask: Tensor) -> Tensor:
    """A softmax over the last axis."""
    return scores.masked_fill(~mask, -torch.inf).softmax(-1)


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """[R, N, D] and [R, N] give [R, D]."""
    return values.masked_fill(~mask[..., None], 0).sum(1) / mask.sum(1, keepdim=True).clamp_min(1)


def by_row(values: Tensor, counts: list[int]) -> tuple[Tensor, Tensor]:
    """[nodes, D], of which each row has `counts` in turn, as [R, N, D] with its mask."""
    mask = (torch.arange(max(counts)) < torch.tensor(counts)[:, None]).to(values.device)
    rows = values.new_zeros(*mask.shape, *values.shape[1:])
    rows[mask] = values  # The gradient of `pad_sequence` would copy the whole batch once for each row.
    return rows, mask
