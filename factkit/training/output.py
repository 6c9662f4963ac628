"""Where a training writes, so that it harms neither an earlier run nor another process's."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from factkit.config.data import DataConfig
from factkit.config.overrides import differences
from factkit.config.schema import with_defaults
from factkit.errors import FactkitError
from factkit.files import read_json, writing
from factkit.files.cache import sole_writer
from factkit.files.disk import checksums, opened_folder
from factkit.inference.run_folder import RunFolder
from factkit.training.run_writer import RunWriter

Action = Literal["start", "resume"]


@contextmanager
def reserving(path: Path) -> Iterator[None]:
    """Keep other trainings out of the folder. If it is new and stays empty, it is removed."""
    if path.is_file():
        raise _not_a_run(path)
    with sole_writer(path), ExitStack() as stack:
        is_new = not path.exists()
        with writing(path):
            path.mkdir(parents=True, exist_ok=True)
        if sys.platform != "win32":  # `sole_writer` does not see a process with another cache folder.
            import fcntl

            try:
                fcntl.flock(stack.enter_context(opened_folder(path)), fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise FactkitError(f"another process is writing {path}") from None
            except OSError:
                pass  # Some network file systems cannot lock a folder.
        try:
            yield
        finally:
            if is_new:
                with suppress(OSError):
                    path.rmdir()


def choose_output(
    folder: RunWriter, config: dict[str, Any], resume: bool, overwrite: bool
) -> tuple[RunWriter, Action]:
    """The folder to train in: this one, or its successor while it holds a run that is to be replaced."""
    if resume and overwrite:
        raise FactkitError("choose one of --resume and --overwrite")
    if not folder.is_started:
        if any(path.suffix != ".partial" for path in folder.path.glob("*")):
            raise _not_a_run(folder.path)
        return folder, "start"
    if not overwrite and folder.holds_work:
        folder.require_known_format()
    folder.settle()
    if not folder.holds_work:
        return folder, "start"
    successor = folder.successor
    if overwrite:
        return successor, "start"
    if not resume:
        state = "a finished run;" if folder.is_finished else "an unfinished run; continue it with --resume,"
        raise FactkitError(f"{folder.path} holds {state} choose another folder with -o, or pass --overwrite")
    if successor.config.is_file() and not config_changes(successor, config):
        _require_same_plugins(successor)
        return successor, "resume"
    _require_same_plugins(folder)
    if changes := config_changes(folder, config):
        raise FactkitError(f"cannot resume {folder.path}: its config differs at {', '.join(changes)}")
    return folder, "resume"


def _require_same_plugins(folder: RunFolder) -> None:
    if changes := folder.version_changes():
        raise FactkitError(
            f"cannot resume {folder.path}: it was trained with {'; '.join(changes)}. "
            "Install that version again, or start again with --overwrite"
        )


def outdated_by(folder: RunFolder, config: dict[str, Any]) -> list[str]:
    """Its plugins' changes of version, if the run is this config's in all but those plugins' own options."""
    if not (folder.is_started and folder.holds_work and (changes := folder.version_changes())):
        return []
    own = [path for origin in folder.origins() if origin.version_change() for path in origin.paths]
    # A list differs as a whole, so a difference may also lie above a plugin.
    is_explained = (
        any(f"{change}.".startswith(f"{path}.") or path.startswith(f"{change}.") for path in own)
        for change in config_changes(folder, config)
    )
    return changes if all(is_explained) else []


def config_changes(folder: RunFolder, config: dict[str, Any]) -> list[str]:
    """An option that is newer than the run is no change while it has its default."""
    return differences(with_defaults(folder.read_config()), config)


def data_checksums(data: DataConfig) -> dict[str, int]:
    """Of each split that is a local file, as `main.train`. A download's checksum is in the config."""
    found = {}
    for name, item in data.all_sets.items():
        for split, location in item.files.items():
            if isinstance(location, str) and Path(location).is_file():
                file = Path(location)
                found[f"{name}.{split}"] = checksums(file.parent, file.name)[file.name]
    return found


def data_changes(folder: RunFolder, data: DataConfig) -> list[str]:
    """The splits whose files are not as the run read them. An older run does not know."""
    earlier = read_json(folder.manifest).get("data_checksums", {})
    return [
        name for name, checksum in data_checksums(data).items() if earlier.get(name, checksum) != checksum
    ]


def _not_a_run(path: Path) -> FactkitError:
    return FactkitError(f"{path} exists and is not a run; choose another folder with -o")
