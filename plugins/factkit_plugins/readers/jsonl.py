from collections.abc import Iterator
from pathlib import Path

from factkit import VERDICTS, Evidence, Example, Reader, Task
from factkit.files import located, read_records
from factkit.native import parse_example
from factkit_plugins.readers.documents import SUFFIXES, read_sentences


@Reader.register("jsonl")
class JsonlReader(Reader):
    """The native file: one object a line, of which only `claim` is required. Its corpus is any documents.

    Args:
        labels: The classes, or in multiple choice the names of the choices in order.
        multiple_choice: Each record has `choices`, one for each label.
    """

    corpus_suffixes = SUFFIXES

    def __init__(self, labels: tuple[str, ...] = VERDICTS, multiple_choice: bool = False) -> None:
        if len(set(labels)) != len(labels) or len(labels) < 2:
            raise ValueError("labels must be two or more, all different")
        self.task = Task(labels, multiple_choice)

    def read(self, path: Path) -> Iterator[Example]:
        for position, (place, record) in enumerate(read_records(path), 1):
            with located(place):
                yield parse_example(record, position, self.task)

    def read_corpus(self, path: Path) -> Iterator[Evidence]:
        return read_sentences(path)
