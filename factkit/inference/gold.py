"""Finding what a labelled file points to in an index: a file by its name, and gold evidence by its words."""

import logging
import os
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from factkit.data import Evidence, Example, nfc
from factkit.errors import FactkitError
from factkit.files.native import as_text, field_of
from factkit.index import Index

log = logging.getLogger(__name__)
_SHORTEST_TELLING_UNIT = 20
_UNMATCHED = "unmatched quote:0"


class IndexedFiles:
    """Names are relative to one of `roots`. A stored index has none, so its paths' endings must match."""

    def __init__(self, index: Index, roots: Sequence[Path] = ()) -> None:
        self.index, self.roots = index, roots
        self._units: dict[str, list[Evidence]] = {}

    def units(self, name: str) -> list[Evidence] | None:
        if (path := self._find(name)) is not None and path not in self._units:
            self._units[path] = self.index.file(path)
        return None if path is None else self._units[path]

    def documents(self, example: Example, key: str) -> tuple[str, ...]:
        """The documents in the file that the example's field `key` names."""
        if not (name := field_of(example.fields, key)):
            others = ", ".join(map(str, example.fields)) or "none"
            raise FactkitError(f"no '{key}' names a file to check it against; its other fields are: {others}")
        if (units := self.units(as_text(name, key))) is None:
            raise FactkitError(f"'{key}' names {name!r}, which is not among the files that were indexed")
        return tuple(dict.fromkeys(unit.document for unit in units))

    def _find(self, name: str) -> str | None:
        wanted = Path(nfc(name).replace("\\", "/"))
        named = self._by_name.get(wanted.name, [])
        if self.roots:
            places = {_plain((root.parent if root.is_file() else root) / wanted) for root in self.roots}
            found = [path for path in named if _plain(path) in places]
        else:
            found = [path for path in named if Path(nfc(path)).parts[-len(wanted.parts) :] == wanted.parts]
            depth = min((len(Path(path).parts) for path in found), default=0)
            found = [path for path in found if len(Path(path).parts) == depth]
        if len(found) > 1:
            raise FactkitError(f"{name!r} could be {found[0]} or {found[1]}")
        return found[0] if found else None

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self.index.files:
            paths[nfc(Path(path).name)].append(path)
        return paths


def with_quoted_gold(example: Example, files: IndexedFiles) -> Example:
    """Each of its `quotes` becomes a gold group. One that is not in its `file` can never be found."""
    if not (quotes := field_of(example.fields, "quotes")):
        return example
    units = files.units(as_text(field_of(example.fields, "file") or "", "file")) or []
    texts = [as_text(quote, "quotes") for quote in (quotes if isinstance(quotes, list | tuple) else [quotes])]
    groups = [_holding(text, units) or (_UNMATCHED,) for text in texts]
    return replace(example, gold=(*example.gold, *dict.fromkeys(groups)))


def count_unmatched(examples: Iterable[Example], index: Index) -> int:
    """The claims none of whose gold evidence is in the index, which no retriever could get right."""
    lost = [
        example.id
        for example in examples
        if example.gold and not any(all(map(index.sentence, group)) for group in example.gold)
    ]
    if lost:
        log.warning(
            "The gold evidence of %d claim(s) matches nothing in %s, such as that of id %s. They count as "
            "missed. Sentence ids depend on where the files lie; `file` and `quotes` do not",
            *(len(lost), index.summary["name"], lost[0]),
        )
    return len(lost)


def _holding(quote: str, units: list[Evidence]) -> tuple[str, ...]:
    """The units that the quote overlaps, whatever its spacing and marks."""
    wanted, texts = _letters(quote), [_letters(unit.text) for unit in units]
    if wanted and (start := "".join(texts).find(wanted)) >= 0:
        ends = list(accumulate(map(len, texts)))
        return tuple(
            unit.id for unit in units[bisect_right(ends, start) : bisect_left(ends, start + len(wanted)) + 1]
        )
    # A parser may have moved some of it, such as a lead-in or a list number, out of the text.
    return tuple(
        unit.id
        for unit, text in zip(units, texts, strict=True)
        if len(text) >= _SHORTEST_TELLING_UNIT and text in wanted
    ) or next(((unit.id,) for unit in units if wanted and wanted in _letters(unit.passage)), ())


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, nfc(text).casefold()))


def _plain(path: str | Path) -> str:
    return nfc(os.path.abspath(path))  # noqa: PTH100 (a link inside the folder keeps its own name)
