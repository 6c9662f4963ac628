"""The optimisation loop."""

import logging
import math
import pickle
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState
from accelerate.utils import set_seed
from torch import Tensor

from factkit.config.schema import TrainerConfig
from factkit.devices import choose_device
from factkit.errors import FactkitError
from factkit.files import replacing
from factkit.model import Model, Prepared
from factkit.progress import batched, track
from factkit.training.loss import Target, total_loss

log = logging.getLogger(__name__)
Item = tuple[Prepared, Target]


@dataclass
class Progress:
    """How far training has come."""

    step: int = 0
    epoch_loss: float = 0.0
    history: list[dict[str, Any]] = field(default_factory=list)
    best_epoch: int = 0
    best_weights: dict[str, Tensor] = field(default_factory=dict)


def make_accelerator(config: TrainerConfig) -> Accelerator:
    device = choose_device(config.device)
    if config.precision == "fp16" and device.type == "cpu":
        raise FactkitError("trainer.precision: fp16 needs a GPU; use bf16 or fp32")
    AcceleratorState._reset_state(reset_partial_state=True)  # Or the process's first run would fix these.
    precision = "no" if config.precision == "fp32" else config.precision
    accelerator = Accelerator(cpu=device.type == "cpu", mixed_precision=precision)
    if accelerator.num_processes > 1:
        raise FactkitError("factkit trains in one process; start it without a distributed launcher")
    return accelerator


class Trainer:
    """Order and dropout follow from the seed and the step, so a resumed run repeats an unbroken one."""

    def __init__(
        self, model: Model, items: Sequence[Item], config: TrainerConfig, seed: int, accelerator: Accelerator
    ) -> None:
        self.model = model.to(accelerator.device)
        self.items = items
        self.config = config
        self.seed = seed
        self.accelerator = accelerator
        self.progress = Progress()
        self.step_size = config.batch_size * config.accumulation
        self.steps_per_epoch = math.ceil(len(items) / self.step_size)
        self.optimizer = accelerator.prepare(torch.optim.AdamW(self._parameter_groups(), fused=True))

    def train(
        self, evaluate: Callable[[int], dict[str, Any]] | None, state_file: Path, data_key: str
    ) -> Progress:
        """Train, from `state_file` if it exists, and leave the model with the best epoch's weights."""
        if state_file.exists():
            self._restore(state_file, data_key)
        progress, saved = self.progress, time.monotonic()
        while len(progress.history) < self.config.epochs and not self._is_out_of_patience():
            epoch = len(progress.history) + 1
            order = Random(f"{self.seed} {epoch}").sample(range(len(self.items)), len(self.items))
            steps = list(batched(order, self.step_size))[progress.step - (epoch - 1) * self.steps_per_epoch :]
            for positions in track(steps, f"Epoch {epoch}/{self.config.epochs}", len(steps)):
                self._step([self.items[position] for position in positions])
                if time.monotonic() - saved >= self.config.checkpoint_seconds:
                    self._save(state_file, data_key)
                    saved = time.monotonic()
            self._end_epoch(epoch, evaluate(epoch) if evaluate else None)
            self._save(state_file, data_key)
        self.model.load_state_dict(progress.best_weights, strict=False)
        return progress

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

    def _step(self, items: list[Item]) -> None:
        set_seed(Random(f"{self.seed} step {self.progress.step}").getrandbits(32))
        self.model.train()
        for batch in batched(items, self.config.batch_size):
            with self.accelerator.autocast():
                output = self.model([prepared for prepared, _ in batch])
                loss = total_loss(self.model, output, [target for _, target in batch])
            if not loss.isfinite():
                raise FactkitError(
                    f"the loss is {loss.item()} at step {self.progress.step + 1}; lower the rates"
                )
            self.accelerator.backward(loss * len(batch) / len(items))
            self.progress.epoch_loss += loss.item() * len(batch) / len(self.items)
        if self.config.clip is not None:
            self.accelerator.clip_grad_norm_(self.model.parameters(), self.config.clip)
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak_lr"] * self._rate_factor()
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.progress.step += 1

    def _end_epoch(self, epoch: int, dev: dict[str, Any] | None) -> None:
        progress, monitor = self.progress, self.config.monitor
        progress.history.append({"epoch": epoch, "loss": progress.epoch_loss, "dev": dev})
        summary = f", dev {monitor} {dev[monitor]:.4f}" if dev else ""
        log.info("Epoch %d: loss %.4f%s", epoch, progress.epoch_loss, summary)
        progress.epoch_loss = 0.0
        if dev and progress.best_epoch:
            gain = dev[monitor] - progress.history[progress.best_epoch - 1]["dev"][monitor]
            if (-gain if monitor.endswith(("error", "loss")) else gain) <= 0:
                return
        progress.best_epoch, progress.best_weights = epoch, self._changing_weights()

    def _is_out_of_patience(self) -> bool:
        return len(self.progress.history) - self.progress.best_epoch >= (self.config.patience or math.inf)

    def _changing_weights(self) -> dict[str, Tensor]:
        frozen = {name for name, parameter in self.model.named_parameters() if not parameter.requires_grad}
        weights = self.model.state_dict().items()
        return {name: tensor.to("cpu", copy=True) for name, tensor in weights if name not in frozen}

    def _save(self, path: Path, data_key: str) -> None:
        state = {
            "data_key": data_key,
            "progress": vars(self.progress),
            "weights": self._changing_weights(),
            "optimizer": self.optimizer.state_dict(),
            "scaler": self.accelerator.scaler and self.accelerator.scaler.state_dict(),
        }
        with replacing(path) as partial, partial.open("wb") as stream:
            torch.save(state, stream)

    def _restore(self, path: Path, data_key: str) -> None:
        try:
            state = torch.load(path, map_location="cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError) as error:
            raise FactkitError(f"{path} is damaged; start again with --overwrite") from error
        if state["data_key"] != data_key:
            raise FactkitError(f"the data has changed since {path} was written; start again with --overwrite")
        self.progress = Progress(**state["progress"])
        self.model.load_state_dict(state["weights"], strict=False)
        self.optimizer.load_state_dict(state["optimizer"])
        if self.accelerator.scaler:
            self.accelerator.scaler.load_state_dict(state["scaler"])
        log.info("Resuming after step %d", self.progress.step)
