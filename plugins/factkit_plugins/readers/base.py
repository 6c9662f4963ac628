"""What the built-in readers share: an encoding, and each example's line."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path

from factkit import Example, Reader, Task
from factkit.data import nfc
from factkit.files import UTF8, known_encoding, read_lines

Placed = Iterator[tuple[str, Example]]


class TextReader(Reader):
    def __init__(self, encoding: str = UTF8) -> None:
        self.encoding = known_encoding(encoding)

    @abstractmethod
    def placed(self, path: Path) -> Placed:
        """The file's examples, each after its place, such as `a.csv, line 7`."""

    def read(self, path: Path) -> Iterator[Example]:
        return (example for _, example in self.placed(path))

    def places(self, path: Path, example_id: str) -> Iterator[str]:
        return (place for place, example in self.placed(path) if nfc(example.id) == nfc(example_id))

    def lines(self, path: Path) -> Iterator[str]:
        return read_lines(path, self.encoding)


def task_of(labels: Sequence[str], multiple_choice: bool = False) -> Task:
    if len(set(labels)) != len(labels) or len(labels) < 2:
        raise ValueError("labels must be two or more, all different")
    return Task(tuple(labels), multiple_choice)
