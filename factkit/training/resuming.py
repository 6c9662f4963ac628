"""The resume file, and making Ctrl-C wait for a moment that can be saved."""

import signal
import threading
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from factkit.errors import FactkitError
from factkit.files import replacing


def write_state(path: Path, state: dict[str, Any], data_key: str) -> None:
    with replacing(path) as partial, partial.open("wb") as stream:
        torch.save({"data_key": data_key, **state}, stream)


def read_state(path: Path, data_key: str, restore: Callable[[dict[str, Any]], None]) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.testzip():  # torch writes checksums, but does not read them.
                raise zipfile.BadZipFile
        state = torch.load(path, map_location="cpu", weights_only=True)
        if is_same_data := state["data_key"] == data_key:
            restore(state)
    except Exception as error:
        raise FactkitError(f"{path} is damaged; start again with --overwrite") from error
    if not is_same_data:
        raise FactkitError(f"the data has changed since {path} was written; start again with --overwrite")


class Interrupts:
    """Holds back one Ctrl-C while the trainer's state is half changed. A second one comes through."""

    def __init__(self, enabled: bool) -> None:
        self.enabled = (
            enabled
            and threading.current_thread() is threading.main_thread()
            and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        )
        self.is_state_whole = self.enabled
        self._is_pending = False

    @contextmanager
    def held(self) -> Iterator[None]:
        if not self.enabled:
            yield
            return
        signal.signal(signal.SIGINT, self._note)
        self.is_state_whole = False
        try:
            yield
            self.is_state_whole = True
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        if self._is_pending:
            raise KeyboardInterrupt

    def _note(self, *_: object) -> None:
        self._is_pending = True
        signal.signal(signal.SIGINT, signal.default_int_handler)
