from abc import ABC, abstractmethod
from typing import Any

import torch

from factkit.registry import REGISTRIES, Component


class Optimizer(Component, ABC):
    """Chooses the update rule. The trainer sets each group's rate before every step."""

    registry = REGISTRIES["optimizer"]

    @abstractmethod
    def build(self, groups: list[dict[str, Any]]) -> torch.optim.Optimizer:
        """PyTorch's optimiser over these groups, each of which has `params`, `lr` and `weight_decay`."""
