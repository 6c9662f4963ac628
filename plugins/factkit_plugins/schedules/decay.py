import math
from typing import Annotated

from pydantic import Field

from factkit import Schedule


@Schedule.register("linear")
class Linear(Schedule):
    """A straight line down to zero."""

    def factor(self, step: int, steps: int) -> float:
        return (steps - step) / steps


@Schedule.register("constant")
class Constant(Schedule):
    """The peak rates throughout."""

    def factor(self, step: int, steps: int) -> float:
        return 1.0


@Schedule.register("cosine")
class Cosine(Schedule):
    """Half a cosine wave.

    Args:
        floor: The share of the peak rates at which it ends.
    """

    def __init__(self, floor: Annotated[float, Field(ge=0, le=1)] = 0.0) -> None:
        self.floor = floor

    def factor(self, step: int, steps: int) -> float:
        return self.floor + (1 - self.floor) * (1 + math.cos(math.pi * step / steps)) / 2
