"""Formatted text as plain data. A page builds elements from it, so users' text is never parsed as HTML."""

from typing import Any

Node = str | dict[str, Any]
"""Text, or an element: its `tag`, its `children`, and what else the page should know of it."""


def element(tag: str, *children: Node, **details: Any) -> dict[str, Any]:
    return {"tag": tag, "children": list(children), **details}
