"""Reading a labelled file whole, and refusing one that could not be scored."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from factkit.data import Example, Task
from factkit.errors import FactkitError
from factkit.files import located
from factkit.interfaces.reader import Reader


def read_split(reader: Reader, path: Path, task: Task) -> list[Example]:
    examples: dict[str, Example] = {}
    for position, example in enumerate(reader.read_labelled(path), 1):
        with located(f"{path}, example {position} (id {example.id})"):
            if example.id in examples:
                raise FactkitError(f"example {list(examples).index(example.id) + 1} has the same id")
            if example.label is None:
                raise FactkitError("no label; use `factkit predict` on unlabelled files")
            examples[example.id] = replace(example, label=task.label(example.label))
    if not examples:
        raise FactkitError(f"{path} holds no examples")
    return list(examples.values())


def score_submission(reader: Reader, gold: Path, submission: Path) -> dict[str, Any]:
    """The metrics of a submission file, joined to the gold file by id."""
    examples = read_split(reader, gold, reader.task)
    predictions = {}
    for prediction in reader.read_submission(submission):
        if prediction["id"] in predictions:
            raise FactkitError(f"{submission}: two predictions have the id {prediction['id']}")
        predictions[prediction["id"]] = prediction
    ids = {example.id for example in examples}
    if missing := ids - predictions.keys():
        raise FactkitError(
            f"{submission}: no prediction for {len(missing)} claim(s), such as id {min(missing)}"
        )
    if extra := predictions.keys() - ids:
        raise FactkitError(f"{submission}: {len(extra)} id(s) are not in {gold}, such as {min(extra)}")
    return reader.metrics(examples, [predictions[example.id] for example in examples])
