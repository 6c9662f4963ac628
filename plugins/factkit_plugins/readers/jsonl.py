from pathlib import Path

from factkit import VERDICTS, Reader
from factkit.files import UTF8, located, parse_records
from factkit.files.native import parse_example
from factkit_plugins.readers.base import Placed, TextReader, task_of


@Reader.register("jsonl")
class JsonlReader(TextReader):
    """The native file: one object a line, of which only `claim` is required.

    Args:
        labels: The classes, or in multiple choice the names of the choices in order.
        multiple_choice: Each record has `choices`, one for each label.
        encoding: Of the files, such as `cp1252` or `utf-16`.
    """

    def __init__(
        self, labels: tuple[str, ...] = VERDICTS, multiple_choice: bool = False, encoding: str = UTF8
    ) -> None:
        super().__init__(encoding)
        self.task = task_of(labels, multiple_choice)

    def placed(self, path: Path) -> Placed:
        for position, (place, record) in enumerate(parse_records(self.lines(path), str(path)), 1):
            with located(place):
                yield place, parse_example(record, position, self.task)
