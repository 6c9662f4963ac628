from collections.abc import Iterator
from pathlib import Path

from factkit import VERDICTS, Evidence, Reader
from factkit.files import UTF8, located, parse_records
from factkit.native import parse_example
from factkit_plugins.readers.base import Placed, TextReader, corpus_encoding_option, task_of
from factkit_plugins.readers.documents import SUFFIXES, read_sentences


@Reader.register("jsonl")
class JsonlReader(TextReader):
    """The native file: one object a line, of which only `claim` is required. Its corpus is any documents.

    Args:
        labels: The classes, or in multiple choice the names of the choices in order.
        multiple_choice: Each record has `choices`, one for each label.
        encoding: Of the files, such as `cp1252` or `utf-16`.
    """

    corpus_suffixes = SUFFIXES

    def __init__(
        self, labels: tuple[str, ...] = VERDICTS, multiple_choice: bool = False, encoding: str = UTF8
    ) -> None:
        super().__init__(encoding)
        self.task = task_of(labels, multiple_choice)

    def placed(self, path: Path) -> Placed:
        for position, (place, record) in enumerate(parse_records(self.lines(path), str(path)), 1):
            with located(place):
                yield place, parse_example(record, position, self.task)

    def read_corpus(self, path: Path) -> Iterator[Evidence]:
        with corpus_encoding_option():
            yield from read_sentences(path, self.encoding)
