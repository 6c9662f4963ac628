"""Finding a citation again in its document, or in an answer's context, with the units around it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from factkit.answers.context import Source, units_of
from factkit.data import Citation, Evidence
from factkit.display import wording
from factkit.index import Index

REACH = 5


@dataclass(frozen=True)
class Surroundings:
    place: str
    unit: Evidence
    before: Sequence[Evidence] = ()
    after: Sequence[Evidence] = ()


def in_documents(index: Index | None, citation: Citation) -> Surroundings:
    if index is None or (unit := index.sentence(citation["id"])) is None:
        return Surroundings(wording.place(citation), _alone(citation))
    return Surroundings(wording.place(citation), unit, *index.neighbours(unit.id, REACH))


def in_record(citation: Citation) -> Surroundings:
    return Surroundings("Given with the claim", _alone(citation))


@dataclass
class Context:
    sources: Sequence[Source]

    def around(self, citation: Citation) -> Surroundings:
        start, end = citation["start"], citation["end"]
        name = "Context" if len(self.sources) == 1 else f"Context item {citation['id']}"
        for source, units in zip(self.sources, self._units, strict=True):
            # The chunks of one document often share an id.
            if source.id != citation["id"] or source.text[start:end] != citation["text"]:
                continue
            line = source.text.count("\n", 0, start) + 1
            place = f"{name}, line {line}" if "\n" in source.text.strip() else name
            for i, unit in enumerate(units):
                if (unit.start, unit.end) == (start, end):
                    return Surroundings(
                        place, unit, units[max(i - REACH, 0) : i], units[i + 1 : i + 1 + REACH]
                    )
        return Surroundings(name, _alone(citation))

    @cached_property
    def _units(self) -> list[list[Evidence]]:
        units: list[list[Evidence]] = [[] for _ in self.sources]
        for unit in units_of(self.sources):
            units[int(unit.document)].append(unit)
        return units


def _alone(citation: Citation) -> Evidence:
    return Evidence(citation["text"], citation["title"], citation["id"])
