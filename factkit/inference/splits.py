"""Reading a labelled file whole, and refusing one that could not be scored."""

from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from factkit.data import Example, Task, nfc
from factkit.errors import FactkitError
from factkit.interfaces.reader import Reader


def read_split(reader: Reader, path: Path, task: Task) -> list[Example]:
    examples: dict[str, Example] = {}
    for position, example in enumerate(reader.read_labelled(path), 1):
        if (key := nfc(example.id)) in examples:
            places = list(islice(reader.places(path, example.id), 2))
            if len(places) < 2:
                places = [f"example {list(examples).index(key) + 1}", f"{path}, example {position}"]
            raise FactkitError(
                f"{places[1]} (id {example.id}): {places[0].removeprefix(f'{path}, ')} has the same id"
            )
        try:
            if example.label is None:
                raise FactkitError("no label; use `factkit predict` on unlabelled files")
            examples[key] = replace(example, label=task.label(example.label))
        except FactkitError as error:
            place = next(reader.places(path, example.id), path)
            raise FactkitError(f"{place}, example {position} (id {example.id}): {error}") from error
    if not examples:
        raise FactkitError(f"{path} holds no examples")
    return list(examples.values())


def score_submission(reader: Reader, gold: Path, submission: Path) -> dict[str, Any]:
    """The metrics of a submission file, joined to the gold file by id."""
    examples = read_split(reader, gold, reader.task)
    predictions = {}
    for prediction in reader.read_submission(submission):
        if nfc(prediction["id"]) in predictions:
            raise FactkitError(f"{submission}: two predictions have the id {prediction['id']}")
        predictions[nfc(prediction["id"])] = prediction
    ids = {nfc(example.id) for example in examples}
    if missing := ids - predictions.keys():
        raise FactkitError(
            f"{submission}: no prediction for {len(missing)} claim(s), such as id {min(missing)}"
        )
    if extra := predictions.keys() - ids:
        raise FactkitError(f"{submission}: {len(extra)} id(s) are not in {gold}, such as {min(extra)}")
    return reader.metrics(examples, [predictions[nfc(example.id)] for example in examples])
