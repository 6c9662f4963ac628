import time
from collections.abc import Mapping
from typing import Any

from pydantic import PositiveFloat

from factkit import Callback, Training


@Callback.register("time-limit")
class TimeLimit(Callback):
    """Ends training after so long, and finishes the run with the best weights so far.

    Args:
        minutes: Of steps and evaluations, added up over resumes. Preparing and the last scoring come on top.
    """

    def __init__(self, minutes: PositiveFloat = 60.0) -> None:
        self.minutes = minutes
        self.seconds = 0.0

    def on_start(self, training: Training) -> None:
        self.origin = time.monotonic() - self.seconds

    def on_step(self, training: Training, losses: Mapping[str, float]) -> None:
        self.seconds = time.monotonic() - self.origin
        if self.seconds >= 60 * self.minutes:
            training.stop(f"the limit of {self.minutes:g} minutes was reached")

    def state(self) -> dict[str, Any]:
        return {"seconds": self.seconds}

    def restore(self, state: dict[str, Any]) -> None:
        self.seconds = state["seconds"]
