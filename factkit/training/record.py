"""What training has done so far. All of it is in the resume file."""

import math
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from torch import Tensor

from factkit.progress import batched

_POINTS_AN_EPOCH = 50


@dataclass
class Progress:
    """How far training has come."""

    step: int = 0
    history: list[dict[str, Any]] = field(default_factory=list)

    # Of the current epoch.
    examples: int = 0
    loss_sums: dict[str, float] = field(default_factory=dict)
    step_losses: list[float] = field(default_factory=list)
    evaluations: list[dict[str, Any]] = field(default_factory=list)

    evaluated_step: int = 0
    evaluations_without_gain: int = 0
    best_score: float | None = None
    best_epoch: int = 0
    best_step: int = 0
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    divergence: str | None = None
    stop_reason: str | None = None

    @property
    def epoch(self) -> int:
        return len(self.history) + 1

    def add_step(self, losses: dict[str, float], examples: int) -> None:
        self.step += 1
        self.examples += examples
        self.step_losses.append(losses["loss"])
        for name, loss in losses.items():
            self.loss_sums[name] = self.loss_sums.get(name, 0.0) + loss * examples

    def add_evaluation(self, dev: dict[str, Any] | None, score: float | None) -> bool:
        """Says whether these weights are the best so far. With no dev split, the latest are."""
        self.evaluated_step = self.step
        self.evaluations.append({"step": self.step, "dev": dev})
        if score is not None and self.best_score is not None and score <= self.best_score:
            self.evaluations_without_gain += 1
            return False
        self.best_score, self.best_epoch, self.best_step = score, self.epoch, self.step
        self.evaluations_without_gain = 0
        return True

    def end_epoch(self) -> dict[str, Any]:
        """Its entry in the history."""
        means = {name: total / self.examples for name, total in self.loss_sums.items()}
        *within, last = self.evaluations
        entry = {"epoch": self.epoch, "loss": means.pop("loss"), "dev": last["dev"], "steps": self._curve()}
        self.history.append(entry | {"losses": means} | ({"evaluations": within} if within else {}))
        self.examples, self.loss_sums, self.step_losses, self.evaluations = 0, {}, [], []
        return self.history[-1]

    def _curve(self) -> list[tuple[int, float]]:
        """This epoch's steps in a few groups: the last step of each, and its mean loss."""
        numbered = enumerate(self.step_losses, self.step - len(self.step_losses) + 1)
        groups = batched(numbered, math.ceil(len(self.step_losses) / _POINTS_AN_EPOCH))
        return [(group[-1][0], fmean(loss for _, loss in group)) for group in groups]
