"""What the built-in readers share: an encoding, and each example's line."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from factkit import Example, Reader, Task
from factkit.data import nfc
from factkit.files import UTF8, known_encoding, read_lines, read_records, typed_rows
from factkit.files.rows import Rows
from factkit.files.tables import Table

Placed = Iterator[tuple[str, Example]]
Source = Path | Rows


class TextReader(Reader):
    def __init__(self, encoding: str = UTF8) -> None:
        self.encoding = known_encoding(encoding)

    @abstractmethod
    def placed(self, path: Source) -> Placed:
        """The file's examples, each after its place, such as `a.csv, line 7`."""

    def read(self, path: Path) -> Iterator[Example]:
        return (example for _, example in self.placed(path))

    def read_rows(self, rows: Rows) -> Iterator[Example]:
        if not self.recognises(rows.first):
            return super().read_rows(rows)
        return (example for _, example in self.placed(rows))

    def recognises(self, record: Mapping[str, Any]) -> bool:
        """Whether a table in memory that starts so is in this reader's format, and not the native one."""
        return False

    def places(self, path: Path, example_id: str) -> Iterator[str]:
        return (place for place, example in self.placed(path) if nfc(example.id) == nfc(example_id))

    def lines(self, path: Path) -> Iterator[str]:
        return read_lines(path, self.encoding)

    def records(self, path: Source) -> Iterator[tuple[str, dict[str, Any]]]:
        return iter(path) if isinstance(path, Rows) else read_records(path, self.encoding)

    def table(
        self, path: Source, column_of: Callable[[str], str | None], delimiter: str | None = None
    ) -> Table:
        """With the header that has the column `claim`."""
        if isinstance(path, Path) and typed_rows(path) is None:
            return Table(self.lines(path), str(path), column_of, ["claim"], delimiter)
        return Table.of_records(self.records(path), str(path), column_of)


def task_of(labels: Sequence[str], multiple_choice: bool = False) -> Task:
    if len(set(labels)) != len(labels) or len(labels) < 2:
        raise ValueError("labels must be two or more, all different")
    return Task(tuple(labels), multiple_choice)
