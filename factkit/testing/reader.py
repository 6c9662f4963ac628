import json
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from factkit.data import Example, Prediction, Task, cite
from factkit.interfaces.reader import Reader
from factkit.testing.common import Spec, calling, circumstance, create, require, require_example


def check_reader(reader: Reader | Spec, path: str | Path) -> None:
    """Check the task, the examples, determinism and the metrics, on a small labelled file."""
    built: Reader = create(Reader, reader)
    task = built.task
    require(
        isinstance(task, Task)
        and all(isinstance(label, str) for label in task.labels)
        and len(set(task.labels)) == len(task.labels) > 1,
        f"task must be a Task with two or more labels, all different strings, found {task!r}",
    )
    examples = _read(built.read, Path(path), task)
    require(
        examples == _read(built.read, Path(path), task),
        "reading the file twice gives different examples; keep no state between calls, and do not shuffle",
    )
    labelled = _read(built.read_labelled, Path(path), task)
    require(
        {example.query for example in labelled} <= {example.query for example in examples},
        "read_labelled may drop examples, but must give the same claims and evidence as read",
    )
    for example in labelled:
        require(example.label is not None, f"example {example.id} has no label; check with a labelled file")
    _check_metrics(built, [replace(example, label=task.label(example.label)) for example in labelled])


def _read(read: Callable[[Path], Iterable[Example]], path: Path, task: Task) -> list[Example]:
    with calling(f"reading {path}"):
        examples = list(read(path))
    require(examples, f"it found no examples in {path}")
    for position, example in enumerate(examples, 1):
        with circumstance(f"example {position}"):
            require_example(example, task)
    [(commonest, count)] = Counter(example.id for example in examples).most_common(1)
    require(count == 1, f"{count} examples have the id {commonest!r}; ids must differ")
    return examples


def _check_metrics(reader: Reader, examples: list[Example]) -> None:
    predictions = [
        Prediction(
            id=example.id,
            claim=example.claim,
            label=str(example.label),
            probabilities={label: float(label == example.label) for label in reader.task.labels},
            evidence=[cite(item) for item in example.evidence or ()],
        )
        for example in examples
    ]
    with calling("metrics"):
        metrics = reader.metrics(examples, predictions)
    with calling("writing the metrics as JSON"):
        json.dumps(metrics, allow_nan=False)
    for name in ("accuracy", "macro_f1", "count"):
        require(name in metrics, f"the metrics lack {name}; add your own to those of `super().metrics`")
    require(metrics["accuracy"] == 1, f"perfect predictions get accuracy {metrics['accuracy']}, not 1")
