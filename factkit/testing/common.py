"""What the checks share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from safetensors import SafetensorError, safe_open

from factkit.data import Evidence, Example, Task
from factkit.errors import FactkitError
from factkit.registry import Component

C = TypeVar("C", bound=Component)
Spec = str | dict[str, Any]


def require(condition: object, problem: str) -> None:
    """`assert`, but it also works under `python -O`."""
    if not condition:
        raise AssertionError(problem)


@contextmanager
def calling(action: str) -> Iterator[None]:
    """Report a crash in the component's own code as a failed check, with the traceback as its cause."""
    try:
        yield
    except Exception as error:
        raise AssertionError(f"{action} raised {type(error).__name__}: {error}") from error


@contextmanager
def circumstance(when: str) -> Iterator[None]:
    """Put `when`, such as `with choices`, in front of any check that fails inside."""
    try:
        yield
    except AssertionError as error:
        error.args = (f"{when}: {error}",)
        raise


def create(interface: Any, component: C | Spec) -> C:
    """A component that nothing has used yet. An instance is copied, so that the caller's stays as it was."""
    if isinstance(component, str | dict):
        with calling(f"building {component!r}"):
            return interface.create(component)
    require(
        isinstance(component, interface),
        f"expected a name, a config object or an instance of {interface.__name__}, found {component!r}",
    )
    with calling("copying the instance (pass its name or config instead)"):
        return deepcopy(component)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    # Windows cannot delete a file that is still mapped into memory.
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        yield Path(folder)


@contextmanager
def saved_and_moved(save: Callable[[Path], None]) -> Iterator[Path]:
    """The folder that `save` wrote, under another name, as when a run is copied elsewhere."""
    with scratch_folder() as scratch:
        (folder := scratch / "saved").mkdir()
        with calling("save"):
            save(folder)
        for file in sorted(folder.rglob("*")):
            require(
                file.is_dir() or _is_plain(file),
                f"save wrote {file.relative_to(folder)}, which is not JSON, text or safetensors; "
                "a run must load without unpickling anything",
            )
        yield folder.rename(scratch / "moved")


def _is_plain(file: Path) -> bool:
    try:
        if file.suffix == ".safetensors":
            with safe_open(file, framework="numpy"):
                return True
        # The oldest pickle protocol is valid text.
        return file.suffix not in (".pkl", ".pickle") and "\0" not in file.read_text(encoding="utf-8")
    except (SafetensorError, UnicodeDecodeError):
        return False


def require_example(example: Any, task: Task) -> None:
    """That training could use this example, if it has a label."""
    require(isinstance(example, Example), f"expected an Example, found {example!r:.60}")
    require(isinstance(example.id, str), f"the id must be a string, found {example.id!r}")
    require(
        isinstance(example.claim, str) and example.claim.strip(),
        f"the claim must be text and not blank, found {example.claim!r}",
    )
    require(
        example.evidence is None
        or (_is_tuple_of(Evidence, example.evidence) and all(map(_has_strings, example.evidence))),
        f"evidence must be None or a tuple of Evidence made of strings, found {example.evidence!r:.80}",
    )
    require(
        isinstance(example.gold, tuple) and all(_is_tuple_of(str, group) for group in example.gold),
        f"gold must be a tuple of groups, each a tuple of ids, found {example.gold!r:.60}",
    )
    choices = len(task.labels) if task.multiple_choice else 0
    require(
        _is_tuple_of(str, example.choices) and len(example.choices) == choices,
        f"the task takes a tuple of {choices} choices, found {example.choices!r:.60}",
    )
    if example.label is not None:
        require(isinstance(example.label, str), f"the label must be a string, found {example.label!r}")
        try:
            task.label(example.label)
        except FactkitError as error:
            raise AssertionError(str(error)) from None


def _is_tuple_of(kind: type, value: object) -> bool:
    return isinstance(value, tuple) and all(isinstance(item, kind) for item in value)


def _has_strings(evidence: Evidence) -> bool:
    return _is_tuple_of(str, (evidence.text, evidence.title, evidence.id))
