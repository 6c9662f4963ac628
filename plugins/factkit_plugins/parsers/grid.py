"""A table of any format as statements: each row with its column, row and section headers."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from factkit import FactkitError
from factkit_plugins.parsers.boxes import cell_in_words
from factkit_plugins.parsers.wording import clean, is_answer, labelled

Span = tuple[int, int]
MAX_COLUMNS = 1000
# Headers and merged cells are repeated in each row, so a small table could ask for gigabytes.
MAX_GROWTH = 100
_ALWAYS_ALLOWED = 20_000
_LABEL_WORDS = 8
_NAME_CHARACTERS = 50
_SUBROW = re.compile(r"[•·–—-]\s+(?=[^\W\d]|\d{4}\b)|•")
_FIGURE = re.compile(r"[^\w]{0,3}\d[\d.,:/ -]*?\W?(\w{1,3}| [a-z]{1,12})?\W?|yes|no")
_YEAR = re.compile(r"(19|20)\d\d([/–-]\d{2,4})?")


@dataclass(frozen=True, slots=True, eq=False)
class Cell:
    text: str
    """A line for each of its paragraphs or list items."""
    is_header: bool = False
    across: int = 1
    down: int = 1
    span: Span | None = None


class Statement(NamedTuple):
    text: str
    section: tuple[str, ...]
    span: Span | None


class _Placed(NamedTuple):
    column: int
    cell: Cell
    text: str
    is_own: bool
    """False in the rows that a merged cell reaches down to."""


def statements(
    rows: Sequence[Sequence[Cell]], caption: str = "", is_marked: bool = False
) -> Iterator[Statement]:
    """With `is_marked`, the header rows are marked or there are none. Otherwise they are guessed."""
    allowance = _Allowance(rows)
    grid = [row for row in _placed(rows, allowance) if any(place.text and place.is_own for place in row)]
    is_wide = any(len(row) > 1 for row in grid)
    header_rows = _first_rows(grid) if is_marked else _header_rows(grid)
    first_data = next(
        (
            row
            for number, row in enumerate(grid)
            if number > min(header_rows, default=0) and number not in header_rows
        ),
        [],
    )
    # In a format with no merged cells, a table in sections opens with a row that has only its first cell.
    is_in_sections = bool(header_rows) and _is_lone(first_data)
    title: tuple[str, ...] = (caption,) if (caption := clean(caption)) else ()
    section: tuple[str, ...] = ()
    unused: Statement | None = None  # A header with nothing under it is all that the table says there.
    names: dict[int, list[str]] = {}
    names_end_with_section = has_subrows = False
    parent = ""
    for number, row in enumerate(grid):
        filled = [place for place in row if place.text]
        span = joined_span(place.cell.span for place in row if place.is_own)
        if number in header_rows:
            if number - 1 not in header_rows:
                names, names_end_with_section = {}, bool(section)
            _add_names(names, row, allowance)
        elif (is_in_sections and names and _is_lone(row)) or _is_section(
            row, grid[number + 1 : number + 2], is_wide, bool(names), number == 0
        ):
            name, rest = _caption(filled[0].cell.text) if number == 0 else (filled[0].cell.text, [])
            if unused:
                yield unused
            unused = Statement(clean(name), title, span)
            if number == 0:
                title, unused = (*title, clean(name)), unused if len(grid) == 1 and not rest else None
            else:
                section, parent, has_subrows = (clean(name),), "", False
            names = {} if names_end_with_section else names
            yield from (Statement(line, title, span) for line in rest)
        else:
            text = _row_text(filled, names, len(row))
            if subrow := _SUBROW.match(text) if len(filled) > 1 else None:
                text, has_subrows = parent + text[subrow.end() :].lstrip(), True
            else:
                section, has_subrows = () if has_subrows else section, False
                parent = f"{filled[0].text}, " if len(filled) > 1 else ""
            allowance.spend(len(text))
            unused = None
            yield Statement(text, (*title, *section), span)
    if unused:
        yield unused


def joined_span(spans: Iterable[Span | None]) -> Span | None:
    known = [span for span in spans if span]
    return (min(start for start, _ in known), max(end for _, end in known)) if known else None


class _Allowance:
    def __init__(self, rows: Sequence[Sequence[Cell]]) -> None:
        self.left = _ALWAYS_ALLOWED + MAX_GROWTH * sum(len(cell.text) + 5 for row in rows for cell in row)

    def spend(self, characters: int) -> None:
        self.left -= characters
        if self.left < 0:
            raise FactkitError(
                f"a table grows over {MAX_GROWTH} times when its headers and merged cells are repeated "
                "in each row; split the table"
            )


def _placed(rows: Sequence[Sequence[Cell]], allowance: _Allowance) -> Iterator[list[_Placed]]:
    reaching: list[tuple[_Placed, int]] = []  # Cells from above, each with the last row that it covers.
    for number, cells in enumerate(rows):
        reaching = [(place, last) for place, last in reaching if last >= number]
        allowance.spend(20 * len(reaching))
        above = sorted((place for place, _ in reaching), key=lambda place: -place.column)
        row: list[_Placed] = []
        column = 0
        for cell in cells:
            while above and above[-1].column <= column:
                row.append(above.pop())
                column = max(column, row[-1].column + row[-1].cell.across)
            text = clean(cell.text) if cell.is_header and "\n" not in cell.text else _listed(cell.text)
            row.append(_Placed(column, cell, text, True))
            if cell.down > 1:
                reaching.append((_Placed(column, cell, text, False), number + cell.down - 1))
            column += cell.across
        yield row + above[::-1]


def _listed(text: str) -> str:
    """A cell's lines as one, with commas between those that are items."""
    parts: list[str] = []
    for line in filter(None, map(clean, text.split("\n"))):
        runs_on = (
            not parts or line[0] in "(,;" or re.search(r"([,;:.!?&/(–-]|\b(and|or|of))$", parts[-1][-5:])
        )
        parts += [" " if runs_on else ", ", line]
    return cell_in_words("".join(parts[1:]))


def _caption(text: str) -> tuple[str, list[str]]:
    """The name in a table's top cell, and its other lines. The first may be only a "Sir"."""
    lines = text.strip().split("\n")
    kept = 2 if len(lines) > 1 and len(lines[0] + lines[1]) <= _NAME_CHARACTERS else 1
    return ", ".join(lines[:kept]), lines[kept:]


def _first_rows(grid: list[list[_Placed]]) -> set[int]:
    return {number for number, row in enumerate(grid[:2]) if row[0].cell.is_header}


def _header_rows(grid: list[list[_Placed]]) -> set[int]:
    wide = [number for number, row in enumerate(grid) if len(row) > 1]
    marked = {
        number
        for number in wide
        if all(place.cell.is_header or not place.text for place in grid[number])
        and any(place.text for place in grid[number][1:])
    }
    if not wide:
        return set()
    if len(marked) < len(wide):
        # Bold figures further down are a total, and the last row heads nothing.
        marked -= {wide[-1]} | {
            number
            for number in marked
            if number != wide[0] and number - 1 not in marked and any(map(_is_figure, grid[number]))
        }
        if marked:
            return marked
    if len(wide) < 2 or not _looks_like_header(grid[wide[0]], [grid[number] for number in wide[1:20]]):
        return set()
    is_grouped = any(place.cell.across > 1 or place.cell.down > 1 for place in grid[wide[0]])
    has_second = is_grouped and len(wide) > 2 and not any(map(_is_figure, grid[wide[1]]))
    is_finer = has_second and len(grid[wide[1]]) > len(grid[wide[0]])
    return set(wide[: 1 + is_finer])


def _looks_like_header(first: list[_Placed], below: list[list[_Placed]]) -> bool:
    """Few authors mark the header row. In doubt there is none, since a false one makes false facts."""
    if any(len(place.text.split()) > _LABEL_WORDS or _is_figure(place) for place in first):
        return False
    if any(place.text.endswith(":") or re.search(r"\w{5}\.$", place.text) for place in first[:-1]):
        return False
    labels = [place.cell.is_header for place in first]
    if len(first) > 2 and len(first) % 2 == 0 and labels == [True, False] * (len(first) // 2):
        return False  # A form: label, value, label, value.
    if max(len(row) for row in below) > 2 or not first[0].text:
        return True
    values = [row[-1] for row in below if row[-1].text]
    is_over_figures = bool(values) and all(map(_is_figure, values)) and not re.search(r"\d", first[-1].text)
    return is_over_figures and not labels[0] and (len(values) > 1 or len(first[-1].text.split()) == 1)


def _is_figure(place: _Placed) -> bool:
    return bool(_FIGURE.fullmatch(place.text[:40].lower())) and not _YEAR.fullmatch(place.text)


def _add_names(names: dict[int, list[str]], row: list[_Placed], allowance: _Allowance) -> None:
    for place in row:
        if place.text and place.is_own:
            allowance.spend(place.cell.across)
            name = clean(place.cell.text).rstrip(":")
            for column in range(place.column, place.column + place.cell.across):
                names.setdefault(column, []).append(name)


def _is_lone(row: list[_Placed]) -> bool:
    return bool(row and row[0].text) and not any(place.text for place in row[1:]) and len(row[0].text) <= 80


def _is_section(
    row: list[_Placed], following: list[list[_Placed]], is_wide: bool, has_names: bool, is_first: bool
) -> bool:
    first = row[0]
    if not first.text or any(place.text for place in row[1:]):
        return False
    if first.cell.is_header:
        # Beside an empty cell it may be only a label whose value is missing or struck out.
        return len(row) == 1 or any(_SUBROW.match(below[0].text) for below in following)
    is_label = len(first.text.split()) <= _LABEL_WORDS and not first.text.endswith((".", "!"))
    return is_wide and is_label and len(row) == 1 and (has_names or is_first)


def _row_text(filled: list[_Placed], names: dict[int, list[str]], width: int) -> str:
    parts: list[str] = []
    answers: list[str] = []
    label = ""
    for position, place in enumerate(filled):
        name = _name(place, names)
        is_label = place.cell.is_header or place.text.endswith(":") or (width == 2 and not names)
        if not name and is_label and position < len(filled) - 1 and not _name(filled[position + 1], names):
            label += (", " if label else "") + clean(place.cell.text).rstrip(": ")
            continue
        if position and name and is_answer(place.text):
            answers.append(labelled(f"{filled[0].text}, {name}", place.text))
        else:
            parts.append(labelled(name or label, place.text))
        label = ""
    # Each answer repeats the row's name, so that needs no place of its own.
    facts = [] if answers and len(parts) == 1 else ["; ".join(parts)]
    return ". ".join([*facts, " ".join(answers)] if answers else facts)


def _name(place: _Placed, names: dict[int, list[str]]) -> str:
    """The headers above a cell. One that is merged across columns belongs to each of them."""
    columns = range(place.column, place.column + min(place.cell.across, len(names)))
    found = (" ".join(dict.fromkeys(names[column])) for column in columns if column in names)
    return " and ".join(dict.fromkeys(found))
