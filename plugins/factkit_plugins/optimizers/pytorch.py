"""PyTorch's own optimisers."""

from typing import Annotated, Any

import torch
from pydantic import Field, PositiveFloat

from factkit import Optimizer

Share = Annotated[float, Field(ge=0, lt=1)]


@Optimizer.register("adamw")
class AdamW(Optimizer):
    """Adam with decoupled weight decay.

    Args:
        betas: How slowly the means of the gradient and of its square change.
        epsilon: Added to the denominator.
    """

    def __init__(self, betas: tuple[Share, Share] = (0.9, 0.999), epsilon: PositiveFloat = 1e-8) -> None:
        self.betas = betas
        self.epsilon = epsilon

    def build(self, groups: list[dict[str, Any]]) -> torch.optim.Optimizer:
        return torch.optim.AdamW(groups, betas=self.betas, eps=self.epsilon, fused=True)


@Optimizer.register("sgd")
class Sgd(Optimizer):
    """Stochastic gradient descent. It needs far higher rates than the defaults, which are AdamW's.

    Args:
        momentum: The share of the last update that is kept.
    """

    def __init__(self, momentum: Share = 0.9) -> None:
        self.momentum = momentum

    def build(self, groups: list[dict[str, Any]]) -> torch.optim.Optimizer:
        return torch.optim.SGD(groups, momentum=self.momentum)


@Optimizer.register("adafactor")
class Adafactor(Optimizer):
    """Keeps a row and a column of statistics for each matrix, where AdamW keeps two more matrices.

    Its rates are relative to the size of each weight.
    """

    def build(self, groups: list[dict[str, Any]]) -> torch.optim.Optimizer:
        return torch.optim.Adafactor(groups)
