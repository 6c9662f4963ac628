from abc import ABC, abstractmethod

from factkit.registry import REGISTRIES, Component


class Schedule(Component, ABC):
    """How the learning rates change once `trainer.warmup` is over."""

    registry = REGISTRIES["schedule"]

    @abstractmethod
    def factor(self, step: int, steps: int) -> float:
        """The share of the peak rates at `step`, counted from 0, of the `steps` that follow the warm-up."""
