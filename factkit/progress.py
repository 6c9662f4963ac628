"""Progress on standard error: a bar in a terminal, a line now and then in a log."""

import logging
import time
from collections.abc import Generator, Iterable, Iterator
from datetime import timedelta
from itertools import islice
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

T = TypeVar("T")
log = logging.getLogger(__name__)
console = Console(stderr=True)
_SECONDS_BETWEEN_LINES = 30


def track(items: Iterable[T], description: str, total: int | None = None) -> Generator[T, None, None]:
    if console.is_terminal:
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
            yield from bar.track(items, total=total, description=description)
        return
    started = reported = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if (now := time.monotonic()) - reported > _SECONDS_BETWEEN_LINES:
            reported = now
            if total is None:
                log.info("%s: %d", description, done)
            else:
                left = timedelta(seconds=round((now - started) / done * (total - done)))
                log.info("%s: %d/%d, %s left", description, done, total, left)


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch
