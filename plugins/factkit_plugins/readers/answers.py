from collections.abc import Sequence
from pathlib import Path
from typing import Any

from factkit import Example, Prediction, Reader
from factkit.answers import answer_metrics, parse_answer
from factkit.files import located, parse_records
from factkit_plugins.readers.base import Placed, TextReader


@Reader.register("answers")
class AnswersReader(TextReader):
    """A language model's answers with their context, one JSON object a line. Each sentence is an example.

    One that overlaps a span is REFUTES if the span's `kind` is `conflict`, or else NOT ENOUGH INFO.

    Args:
        encoding: Of the files, such as `cp1252` or `utf-16`.
    """

    def placed(self, path: Path) -> Placed:
        for position, (place, record) in enumerate(parse_records(self.lines(path), str(path)), 1):
            with located(place):
                examples = parse_answer(record, position).examples
            yield from ((place, example) for example in examples)

    def metrics(self, examples: Sequence[Example], predictions: Sequence[Prediction]) -> dict[str, Any]:
        return answer_metrics(examples, predictions)
