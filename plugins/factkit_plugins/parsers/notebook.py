"""Jupyter notebooks: their Markdown cells and what their code printed."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from factkit_plugins.parsers.html import parse_in_place
from factkit_plugins.parsers.layout import Block, Layout
from factkit_plugins.parsers.markdown import parse_markdown
from factkit_plugins.parsers.text import parse_text

_REMOVED_TAGS = {"remove-cell", "remove_cell", "remove-output", "remove_output"}
_COLOUR = re.compile(r"\x1b\[[\d;]*[a-zA-Z]")


def parse_notebook(notebook: dict[str, Any]) -> Layout:
    """The text is that of the parts, with a blank line between them."""
    parts = list(_parts(notebook))
    blocks: list[Block] = []
    offset = 0
    for part in parts:
        for block in part.blocks:
            anchor = None if block.anchor is None else block.anchor + offset
            blocks.append(replace(block, start=block.start + offset, end=block.end + offset, anchor=anchor))
        offset += len(part.text) + 2
    text, masked = (
        "\n\n".join(texts) for texts in ([p.text for p in parts], [p.masked or p.text for p in parts])
    )
    return Layout(text, blocks, _joined(notebook.get("metadata", {}).get("title", "")), masked=masked)


def _parts(notebook: dict[str, Any]) -> Iterator[Layout]:
    for cell in notebook["cells"]:
        if not _REMOVED_TAGS.isdisjoint(cell.get("metadata", {}).get("tags", ())):
            continue
        if cell["cell_type"] == "markdown":
            yield parse_markdown(_joined(cell["source"]))
        elif cell["cell_type"] == "raw":
            yield parse_text(_joined(cell["source"]))
        for output in cell.get("outputs", ()):
            yield from _output(output)


def _output(output: dict[str, Any]) -> Iterator[Layout]:
    """The richest form of an output. Errors, warnings and pictures say nothing that is meant."""
    forms = output.get("data", {})
    if "text/markdown" in forms:
        yield parse_markdown(_joined(forms["text/markdown"]))
    elif "text/html" in forms:
        yield parse_in_place(_joined(forms["text/html"]))
    elif output.get("name") != "stderr" and not any(form.startswith("image/") for form in forms):
        printed = parse_text(_COLOUR.sub("", _joined(forms.get("text/plain", output.get("text", "")))))
        # A printed line in capitals is no heading for the cells that follow.
        yield replace(printed, blocks=[replace(block, heading=0) for block in printed.blocks])


def _joined(lines: str | list[str]) -> str:
    return "".join(lines).encode(errors="replace").decode()
