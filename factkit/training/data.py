"""The splits of a training run, with their evidence."""

import logging
from collections import Counter
from dataclasses import dataclass
from random import Random
from typing import Any

from factkit.config.schema import Config
from factkit.data import Example, Prediction
from factkit.downloads import fetch
from factkit.errors import ConfigError, suggest
from factkit.interfaces.reader import Reader
from factkit.progress import track
from factkit.retrieval import EvidenceFinder
from factkit.splits import read_split

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Split:
    examples: list[Example]
    provenance: dict[str, Any]


def load_splits(config: Config) -> dict[str, Split]:
    """Every file is read and checked before the slow work of retrieval starts."""
    data, trainer = config.data, config.trainer
    read = {}
    for name, location in (("train", data.train), ("dev", data.dev), ("test", data.test)):
        if location is not None:
            examples = read_split(data.reader, path := fetch(location), data.reader.task)
            cap = trainer.max_examples if name == "train" else trainer.max_eval_examples
            read[name] = _sample(examples, cap, config.seed if name == "train" else 0)
            log.info("%s: %d of the %d examples in %s", name, len(read[name]), len(examples), path)
    _check_against_task(config, read.get("dev"))

    finder = EvidenceFinder(data.corpus, data.retriever, data.reader)
    splits = {
        name: Split(finder.attach(examples), finder.describe(examples)) for name, examples in read.items()
    }
    train, provenance = splits["train"].examples, splits["train"].provenance
    if provenance["evidence"] == "none":
        log.warning(
            "The training claims have no evidence and data.corpus is not set: the model sees claims alone"
        )
    if data.add_gold:
        train = [finder.add_gold(example, Random(f"{config.seed} {example.id}")) for example in train]
        provenance = provenance | {"evidence": "gold-injected"}
    if data.augmenter is not None:
        train = train + [
            variant
            for example in track(train, "Augmenting", len(train))
            for variant in data.augmenter.augment(example, Random(f"{config.seed} {example.id}"))
        ]
        log.info("train: %d examples after augmentation", len(train))
    return splits | {"train": Split(train, provenance)}


def class_weights(config: Config, examples: list[Example]) -> dict[str, float]:
    weights = config.trainer.class_weights
    if weights == "balanced":
        counts = Counter(str(example.label) for example in examples)
        return {label: len(examples) / (len(counts) * count) for label, count in counts.items()}
    return weights if isinstance(weights, dict) else {}


def _sample(examples: list[Example], cap: int | None, seed: int) -> list[Example]:
    if cap is None or cap >= len(examples):
        return examples
    # A prefix of one shuffle: a larger cap keeps the smaller one's examples, and their cached work.
    order = Random(seed).sample(range(len(examples)), len(examples))
    return [examples[position] for position in sorted(order[:cap])]


def _check_against_task(config: Config, dev: list[Example] | None) -> None:
    labels, weights = config.data.reader.task.labels, config.trainer.class_weights
    problems = [
        f"trainer.class_weights.{label}: unknown label; {suggest(label, labels)}"
        for label in (weights if isinstance(weights, dict) else ())
        if label not in labels
    ]
    if dev and config.trainer.monitor not in (known := _metric_names(config.data.reader, dev)):
        problems.append(f"trainer.monitor: unknown metric; {suggest(config.trainer.monitor, known)}")
    if problems:
        raise ConfigError(problems)


def _metric_names(reader: Reader, examples: list[Example]) -> list[str]:
    """Score constant guesses, to learn which figures the reader gives for this file."""
    uniform = dict.fromkeys(reader.task.labels, 1 / len(reader.task.labels))
    guesses = [
        Prediction(
            id=example.id,
            claim=example.claim,
            label=reader.task.labels[0],
            probabilities=uniform,
            evidence=[],
        )
        for example in examples
    ]
    return [name for name, value in reader.metrics(examples, guesses).items() if isinstance(value, float)]
