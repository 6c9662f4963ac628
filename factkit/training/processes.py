"""One process or several, through Accelerate."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import TypeVar

from accelerate import Accelerator
from accelerate.state import AcceleratorState, is_initialized
from accelerate.utils import (
    DistributedDataParallelKwargs,
    InitProcessGroupKwargs,
    broadcast_object_list,
    gather_object,
)

from factkit.config.schema import TrainerConfig
from factkit.errors import FactkitError, require_extra, suggest
from factkit.modeling.devices import choose_device

T = TypeVar("T")
U = TypeVar("U")
# The others wait while the first process indexes Wikipedia and retrieves evidence.
_PATIENCE = timedelta(days=2)


def make_accelerator(config: TrainerConfig, logs: Path) -> Accelerator:
    device = choose_device(config.device)
    if config.precision == "fp16" and device.type == "cpu":
        raise FactkitError("trainer.precision: fp16 needs a GPU; use bf16 or fp32")
    _require_trackers(config.trackers)
    precision = "no" if config.precision == "fp32" else config.precision
    was_reset = _forget_earlier_run()
    needs_new_process = FactkitError(
        "this version of Accelerate keeps the device and precision of a process's first run; "
        "train this one in a new process"
    )
    try:
        accelerator = Accelerator(
            cpu=device.type == "cpu",
            mixed_precision=precision,
            log_with=list(config.trackers) or None,
            project_dir=logs,
            kwargs_handlers=[
                InitProcessGroupKwargs(timeout=_PATIENCE),
                # The evidence head is idle in a batch without gold.
                DistributedDataParallelKwargs(find_unused_parameters=True, broadcast_buffers=False),
            ],
        )
    except ValueError as error:
        if was_reset:
            raise
        raise needs_new_process from error
    if not was_reset and (accelerator.device.type, accelerator.mixed_precision) != (device.type, precision):
        raise needs_new_process
    return accelerator


def _forget_earlier_run() -> bool:
    """Accelerate's settings last as long as the process, and only a private call clears them.

    Says whether they are clear. If not, runs with the first one's device and precision still work.
    """
    with suppress(AttributeError, TypeError):
        AcceleratorState._reset_state(reset_partial_state=True)
    return not is_initialized()


def _require_trackers(names: Sequence[str]) -> None:
    """Accelerate would skip a missing tracker in silence."""
    from accelerate.tracking import LOGGER_TYPE_TO_CLASS, get_available_trackers

    for name in names:
        if name not in LOGGER_TYPE_TO_CLASS:
            raise FactkitError(f"trainer.trackers: unknown '{name}'; {suggest(name, LOGGER_TYPE_TO_CLASS)}")
        if name == "tensorboard":
            require_extra("tensorboard", "tensorboard")
        if name not in {tracker.value for tracker in get_available_trackers()}:
            raise FactkitError(f"trainer.trackers: install the package {name}")


def once(accelerator: Accelerator, work: Callable[[], T]) -> T:
    """Do `work` in the first process, and give every process its result or its error."""
    if accelerator.num_processes == 1:
        return work()
    outcome: list = [None, None]
    if accelerator.is_main_process:
        try:
            outcome[0] = work()
        except (FactkitError, OSError) as error:
            outcome[1] = str(error)
    result, problem = broadcast_object_list(outcome)
    if problem is not None:
        raise FactkitError(problem)
    return result


def shared_out(
    accelerator: Accelerator, items: Sequence[T], work: Callable[[Sequence[T]], list[U]]
) -> list[U]:
    """Each process works on its own run of the items, none twice, and all get all results in order."""
    share = -(-len(items) // accelerator.num_processes)
    return gather_object(work(items[accelerator.process_index * share :][:share]))
