"""The file that `verify --html` writes."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from factkit.errors import FactkitError

if TYPE_CHECKING:
    from factkit.inference.verifier import Verifier


def require_own_place(html: Path, inputs: Iterable[str | Path | None]) -> None:
    """A page may replace an earlier page, but nothing that the command reads, by whatever name or link."""
    from factkit.display.verdict_page import is_own_page
    from factkit.index.sources import file_states

    if not html.parent.is_dir():
        raise FactkitError(f"--html: the folder {html.parent} does not exist")
    if not html.is_file():
        return
    paths = [Path(path) for path in inputs if path]
    is_input = _is_standard_input(html) or any(_is_same(html, path) for path in paths)
    if not (is_input or is_own_page(html)):
        is_inside = any(path.resolve() in html.resolve().parents for path in paths)
        is_input = is_inside or any(_is_same(html, file) for file in file_states(paths))
    if is_input:
        raise FactkitError(f"--html: {html} is one of the files to read; choose another name")


def write_page(html: Path, items: Iterable[dict[str, Any]], verifier: "Verifier", notice: str = "") -> None:
    from factkit.display.verdict_page import render_review

    html.write_text(render_review(items, verifier.index, verifier.model_name, notice), encoding="utf-8")


def _is_same(file: Path, other: Path) -> bool:
    with suppress(OSError):
        return file.samefile(other)
    return False


def _is_standard_input(file: Path) -> bool:
    with suppress(OSError, ValueError, AttributeError):  # It may be closed, or no file at all.
        return os.path.samestat(os.fstat(sys.stdin.fileno()), file.stat())
    return False
