"""The optimisation loop."""

import logging
import math
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import set_seed
from torch import Tensor

from factkit.config.schema import TrainerConfig
from factkit.errors import FactkitError
from factkit.metrics import by_dotted_name
from factkit.modeling.model import Model, Prepared
from factkit.progress import batched, track
from factkit.training.loss import Objective, Target
from factkit.training.processes import once
from factkit.training.resuming import Interrupts, read_state, write_state

log = logging.getLogger(__name__)
Item = tuple[Prepared, Target]
_POINTS_AN_EPOCH = 50


class DivergenceError(FactkitError):
    """A number is no longer finite."""


@dataclass
class Progress:
    """How far training has come."""

    step: int = 0
    epoch_loss: float = 0.0
    step_losses: list[float] = field(default_factory=list)
    history: list[dict[str, Any]] = field(default_factory=list)
    best_epoch: int = 0
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    divergence: str | None = None


class Trainer:
    """Order and dropout follow from the seed and the step, so a resumed run repeats an unbroken one."""

    def __init__(
        self, model: Model, items: Sequence[Item], config: TrainerConfig, seed: int, accelerator: Accelerator
    ) -> None:
        self.model = model.to(accelerator.device).train()
        self.items = items
        self.config = config
        self.seed = seed
        self.accelerator = accelerator
        self.progress = Progress()
        self.step_size = config.batch_size * config.accumulation
        self.steps_per_epoch = math.ceil(len(items) / self.step_size)
        optimizer = torch.optim.AdamW(self._parameter_groups(), fused=True)
        self.objective, self.optimizer = accelerator.prepare(Objective(model), optimizer)

    def train(
        self, evaluate: Callable[[int], dict[str, Any]] | None, state_file: Path, data_key: str
    ) -> Progress:
        """Train, from `state_file` if it exists, and leave the model with the best epoch's weights."""
        if state_file.exists():
            read_state(state_file, data_key, self._restore)
        progress, interrupts = self.progress, Interrupts(enabled=self.accelerator.num_processes == 1)

        def save() -> None:
            write_state(state_file, self._state(), data_key)

        try:
            if progress.divergence:
                log.warning("Training no further, because %s", progress.divergence)
            else:
                self._train_epochs(evaluate, save, interrupts)
        except KeyboardInterrupt:
            if interrupts.is_state_whole and progress.step:
                save()
            raise
        except DivergenceError as error:
            advice = "lower the rates"
            if progress.best_epoch:
                progress.divergence = str(error)
                self.model.load_state_dict(progress.best_weights, strict=False)
                once(self.accelerator, save)
                advice += f", or finish with epoch {progress.best_epoch} by --resume"
            raise DivergenceError(f"{error}; {advice}") from None
        self.model.load_state_dict(progress.best_weights, strict=False)
        return progress

    def _train_epochs(
        self,
        evaluate: Callable[[int], dict[str, Any]] | None,
        save: Callable[[], None],
        interrupts: Interrupts,
    ) -> None:
        progress, saved = self.progress, time.monotonic()
        while len(progress.history) < self.config.epochs and not self._is_out_of_patience():
            epoch = len(progress.history) + 1
            order = Random(f"{self.seed} {epoch}").sample(range(len(self.items)), len(self.items))
            steps = list(batched(order, self.step_size))[progress.step - (epoch - 1) * self.steps_per_epoch :]
            for positions in track(steps, f"Epoch {epoch}/{self.config.epochs}", len(steps)):
                with interrupts.held():
                    self.step([self.items[position] for position in positions])
                is_due = time.monotonic() - saved >= self.config.checkpoint_seconds
                if is_due and self.accelerator.is_main_process:
                    save()
                    saved = time.monotonic()
            if not all(weight.isfinite().all() for weight in self.model.parameters() if weight.requires_grad):
                raise DivergenceError(f"a weight is not finite after epoch {epoch}")
            dev = evaluate(epoch) if evaluate else None
            with interrupts.held():
                self._end_epoch(epoch, dev)
            once(self.accelerator, save)

    def _parameter_groups(self) -> list[dict[str, Any]]:
        pretrained = set(self.model.encoder.pretrained_parameters())
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for parameter in self.model.parameters():
            if parameter.requires_grad:
                rate = self.config.pretrained_lr if parameter in pretrained else self.config.lr
                decay = self.config.weight_decay if parameter.ndim > 1 else 0.0
                groups.setdefault((rate, decay), []).append(parameter)
        return [
            {"params": group, "peak_lr": rate, "weight_decay": decay}
            for (rate, decay), group in groups.items()
        ]

    def _rate_factor(self) -> float:
        total = self.steps_per_epoch * self.config.epochs
        warmup, step = int(total * self.config.warmup), self.progress.step
        if step < warmup:
            return (step + 1) / warmup
        return (total - step) / (total - warmup) if self.config.schedule == "linear" else 1.0

    def step(self, items: list[Item]) -> None:
        rank, processes = self.accelerator.process_index, self.accelerator.num_processes
        set_seed((Random(f"{self.seed} step {self.progress.step}").getrandbits(32) + rank) % 2**32)
        if not self.model.training:  # Walking a large backbone costs more than a step over its cached output.
            self.model.train()
        own = list(batched(items[rank::processes], self.config.batch_size))
        batches = own or [items[:1]]  # A process with nothing to do must still join the exchange.
        total = torch.zeros((), device=self.accelerator.device)
        for batch in batches:
            with nullcontext() if batch is batches[-1] else self.accelerator.no_sync(self.objective):
                loss = self.objective(batch) * (len(batch) / len(items) if own else 0.0)
                self.accelerator.backward(loss * processes)  # The exchange takes a mean.
            total += loss.detach()
        step_loss = self.accelerator.reduce(total, "sum").item()
        norm = self.accelerator.clip_grad_norm_(self.model.parameters(), self.config.clip or math.inf)
        # fp16's scaler expects gradients to overflow now and then, and skips that step itself.
        if not (math.isfinite(step_loss) and (self.accelerator.scaler or norm.isfinite())):
            cause = "a gradient is not finite" if math.isfinite(step_loss) else f"the loss is {step_loss}"
            raise DivergenceError(f"{cause} at step {self.progress.step + 1}")
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak_lr"] * self._rate_factor()
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.progress.step += 1
        self.progress.epoch_loss += step_loss * len(items) / len(self.items)
        self.progress.step_losses.append(step_loss)
        self.accelerator.log({"train/loss": step_loss}, self.progress.step)

    def _loss_curve(self) -> list[tuple[int, float]]:
        """This epoch's steps in a few groups: the last step of each, and its mean loss."""
        losses = self.progress.step_losses
        numbered = enumerate(losses, self.progress.step - len(losses) + 1)
        groups = batched(numbered, math.ceil(len(losses) / _POINTS_AN_EPOCH))
        return [(group[-1][0], fmean(loss for _, loss in group)) for group in groups]

    def _end_epoch(self, epoch: int, dev: dict[str, Any] | None) -> None:
        progress, monitor = self.progress, self.config.monitor
        progress.history.append(
            {"epoch": epoch, "loss": progress.epoch_loss, "dev": dev, "steps": self._loss_curve()}
        )
        scores = by_dotted_name(dev or {})
        self.accelerator.log({f"dev/{name}": score for name, score in scores.items()}, progress.step)
        summary = f", dev {monitor} {scores[monitor]:.4f}" if dev else ""
        log.info("Epoch %d: loss %.4f%s", epoch, progress.epoch_loss, summary)
        progress.epoch_loss, progress.step_losses = 0.0, []
        if dev and progress.best_epoch:
            gain = scores[monitor] - by_dotted_name(progress.history[progress.best_epoch - 1]["dev"])[monitor]
            if (-gain if monitor.endswith(("error", "loss")) else gain) <= 0:
                return
        progress.best_epoch, progress.best_weights = epoch, self._changing_weights()

    def _is_out_of_patience(self) -> bool:
        return len(self.progress.history) - self.progress.best_epoch >= (self.config.patience or math.inf)

    def _changing_weights(self) -> dict[str, Tensor]:
        frozen = {name for name, parameter in self.model.named_parameters() if not parameter.requires_grad}
        weights = self.model.state_dict().items()
        return {name: tensor.to("cpu", copy=True) for name, tensor in weights if name not in frozen}

    def _state(self) -> dict[str, Any]:
        return {
            "progress": vars(self.progress),
            "weights": self._changing_weights(),
            "optimizer": self.optimizer.state_dict(),
            "scaler": self.accelerator.scaler and self.accelerator.scaler.state_dict(),
        }

    def _restore(self, state: dict[str, Any]) -> None:
        self.progress = Progress(**state["progress"])
        self.model.load_state_dict(state["weights"], strict=False)
        self.optimizer.load_state_dict(state["optimizer"])
        if self.accelerator.scaler:
            self.accelerator.scaler.load_state_dict(state["scaler"])
        log.info("Resuming after step %d", self.progress.step)
