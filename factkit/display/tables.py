"""Aligned tables for a terminal or a text file."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from factkit.display.terminal import inert

_UNBOUNDED_WIDTH = 10_000


def table(rows: Iterable[Sequence[object]], header: Sequence[object] = (), indent: bool = False) -> Table:
    rows = list(rows)
    names = header or [""] * max(map(len, rows), default=0)
    shown = Table(
        *(Column(_cell(name), overflow="fold") for name in names),
        box=None,
        show_header=bool(header),
        padding=(0, 0, 0, 2),
        pad_edge=indent,
        header_style="dim",
    )
    for row in rows:
        shown.add_row(*map(_cell, row))
    return shown


def table_text(rows: Iterable[Sequence[object]], header: Sequence[object] = ()) -> str:
    """Whole rows with no colour, for grep."""
    console = Console(width=_UNBOUNDED_WIDTH, color_system=None, force_jupyter=False)
    lines = console.render_lines(table(rows, header), pad=False)
    return "\n".join("".join(piece.text for piece in line).rstrip() for line in lines)


def _cell(value: object) -> Text:
    if isinstance(value, bool):
        return Text("yes" if value else "no")
    if isinstance(value, int | float):
        return Text(f"{value:,}" if isinstance(value, int) else f"{value:.3f}")
    return Text("-" if value is None else "  ".join(map(inert, str(value).split("  "))))
