import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from factkit import Evidence, Example, FactkitError, Prediction, Reader, Task
from factkit.data import nfc
from factkit.files import UTF8, located
from factkit.files.downloads import Location, fetch
from factkit.files.tables import heading_key
from factkit_plugins.readers.base import Placed, Source, TextReader

_LABEL = "correctLabelW0orW1"
_REQUIRED = ("warrant0", "warrant1", "reason", "claim")
_CONTEXT = {"none": (), "title": ("debateTitle",), "title+description": ("debateTitle", "debateInfo")}
_COLUMNS = {heading_key(name): name for name in ("id", _LABEL, *_REQUIRED, "debateTitle", "debateInfo")}


@Reader.register("arct")
class ArctReader(TextReader):
    """SemEval-2018 Task 12 and its adversarial files: which of two warrants leads from reason to claim?

    Args:
        labels: A file of ids and labels, such as `truth.txt`, for scoring a file that has no label column.
        context: What the model reads of the debate, in front of the reason.
        encoding: Of the files, such as `cp1252` or `utf-16`.
    """

    task = Task(("0", "1"), multiple_choice=True)

    def __init__(
        self,
        labels: Location | None = None,
        context: Literal["none", "title", "title+description"] = "none",
        encoding: str = UTF8,
    ) -> None:
        super().__init__(encoding)
        self.labels = labels
        self.context = _CONTEXT[context]

    def recognises(self, record: Mapping[str, Any]) -> bool:
        return "choices" not in record

    def placed(self, path: Source) -> Placed:
        return ((place, example) for place, example, _ in self._examples(path))

    def read_labelled(self, path: Path) -> Iterator[Example]:
        labels: dict[str, str] | None = None
        for place, example, has_label_column in self._examples(path):
            if has_label_column:
                yield example
                continue
            if self.labels is None:
                raise FactkitError(
                    f"{path} has no column {_LABEL}; name its label file in the reader's option 'labels', "
                    "or use `factkit predict`"
                )
            if labels is None:
                labels = self._read_labels(fetch(self.labels))
            if example.id not in labels:
                raise FactkitError(
                    f"{place}: no column {_LABEL}, and no label for id {example.id} in {fetch(self.labels)}"
                )
            yield replace(example, label=labels[example.id])

    def write_submission(self, predictions: Iterable[Prediction]) -> Iterator[str]:
        yield f"#id\t{_LABEL}"
        for prediction in predictions:
            item, label = prediction["id"], prediction["label"]
            if label not in self.task.labels:
                raise FactkitError(f"the arct format needs the labels 0 and 1, but the model gave {label!r}")
            if not re.fullmatch(r"[^#\s]\S*", item):
                raise FactkitError(f"the arct format needs ids with no space or leading '#', found {item!r}")
            yield f"{item}\t{label}"

    def read_submission(self, path: Path) -> Iterator[Prediction]:
        for item, label in self._read_labels(path).items():
            yield Prediction(id=item, claim="", label=label, probabilities={}, evidence=[])

    def _read_labels(self, path: Path) -> dict[str, str]:
        labels: dict[str, str] = {}
        for number, line in enumerate(self.lines(path), 1):
            # One row of truth.txt has spaces for its tab, and a spreadsheet may save commas and quotes.
            cells = [
                cell.strip('"') for cell in re.split(r"[\s,;]+(?=[^\s,;]+$)", nfc(line).strip(" \t\r\n,;"))
            ]
            is_header = heading_key(cells[0]) == "id" and not labels
            if not cells[0] or cells[0].startswith("#") or is_header:
                continue
            with located(f"{path}, line {number}"):
                if len(cells) != 2:
                    raise FactkitError(f"expected an id and a label, found {line.strip()!r:.60}")
                if cells[0] in labels:
                    raise FactkitError(f"a second label for id {cells[0]}")
                labels[cells[0]] = self.task.label(cells[1])
        return labels

    def _examples(self, path: Source) -> Iterator[tuple[str, Example, bool]]:
        """Each example with its place, and whether the file has a label column."""
        table = self.table(path, _COLUMNS.get)
        if not table.header and (problem := table.missing("claim")):
            raise FactkitError(f"{problem}; an ARCT file has the columns {', '.join(_REQUIRED)}")
        if not table.header:
            return
        if missing := [name for name in (*_REQUIRED, *self.context) if name not in table.columns]:
            raise FactkitError(f"{table.place}: the header lacks {', '.join(missing)}")
        for position, (place, cells) in enumerate(table.records(), 1):
            record = {name: nfc(cell) for name, cell in cells.items()}
            with located(place):
                yield place, self._example(record, position), _LABEL in record

    def _example(self, record: Mapping[str, str], position: int) -> Example:
        for name in _REQUIRED:
            if not record[name]:
                raise FactkitError(f"the column {name} is empty")
        debate = " ".join(filter(None, (record[name] for name in self.context))).removesuffix(".")
        return Example(
            id=record.get("id") or str(position),
            claim=record["claim"],
            evidence=(Evidence(record["reason"], title=debate, id="reason"),),
            label=self.task.label(record[_LABEL]) if record.get(_LABEL) else None,
            choices=(record["warrant0"], record["warrant1"]),
        )
