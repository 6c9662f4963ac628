"""Checks of the components that only the trainer uses."""

import io
import math
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from factkit.interfaces.callback import Callback
from factkit.interfaces.optimizer import Optimizer
from factkit.interfaces.schedule import Schedule
from factkit.testing import samples
from factkit.testing.common import Spec, calling, create, require


def check_schedule(schedule: Schedule | Spec) -> None:
    """Check that the factors are finite, not negative, not all zero, and follow from the step alone."""
    built: Schedule = create(Schedule, schedule)
    for steps in (1, 2, 50):
        with calling("factor"):
            factors = [built.factor(step, steps) for step in range(steps)]
            backwards = [built.factor(step, steps) for step in reversed(range(steps))]
        require(all(0 <= item < math.inf for item in factors), "a factor must be finite, and at least 0")
        require(factors == backwards[::-1], "the factors depend on earlier calls, so a resume would differ")
    require(any(factors), "every factor is 0, so nothing would be learnt")


def check_optimizer(optimizer: Optimizer | Spec) -> None:
    """Check that it goes downhill, obeys each group's rate, and has a state that can be resumed."""
    built: Optimizer = create(Optimizer, optimizer)
    moving, resting = (torch.nn.Parameter(torch.ones(2, 2)) for _ in range(2))
    groups = [
        {"params": [item], "lr": 0.01, "peak_lr": 0.01, "weight_decay": 0.0} for item in (moving, resting)
    ]
    with calling("build"):
        stepper = built.build(groups)
    kept = [group.get("peak_lr") for group in stepper.param_groups]
    require(kept == [0.01, 0.01], "it must keep the groups that it is given, with all their keys")
    stepper.param_groups[1]["lr"] = 0.0
    for _ in range(5):
        stepper.zero_grad()
        (moving.square() + resting.square()).sum().backward()
        stepper.step()
    require(bool(moving.square().sum() < 4), "five steps did not lower a simple loss")
    require(bool((resting == 1).all()), "a group whose `lr` was set to 0 still moved")
    _reloaded(stepper.state_dict())


def check_callback(callback: Callback | Spec) -> None:
    """Check that a small model trains with it, and that its state can be resumed."""
    from factkit.config.schema import read_config
    from factkit.training.data import Split
    from factkit.training.loss import target_of
    from factkit.training.preparation import prepare
    from factkit.training.processes import make_accelerator
    from factkit.training.trainer import Trainer

    built: Callback = create(Callback, callback)
    model = {"encoder": "text-hash", "aggregator": "mean"}
    config, _ = read_config({"data": {"reader": "jsonl", "train": ""}, "model": model})
    settings = replace(config.trainer, callbacks=[built], device="cpu")
    assembled, prepared = prepare(config, {"train": Split(list(samples.CLAIMS), {})})
    items = list(
        zip(prepared["train"], (target_of(item, assembled, {}) for item in samples.CLAIMS), strict=True)
    )
    with TemporaryDirectory() as folder, calling("training with it"):
        trainer = Trainer(assembled, items, settings, config.seed, make_accelerator(settings))
        trainer.train(lambda: {"accuracy": 0.5}, Path(folder, "resume.pt"), "")
    state = _reloaded(built.state())
    with calling("restore"):
        built.restore(state)


def _reloaded(state: Any) -> Any:
    try:
        torch.save(state, stream := io.BytesIO())
        return torch.load(io.BytesIO(stream.getvalue()), weights_only=True)
    except Exception as error:  # Pickling and unpickling raise many kinds.
        raise AssertionError(
            "its state must hold only numbers, text and tensors, in lists and dicts"
        ) from error
