"""The splits of a training run, with their evidence."""

import logging
from collections import Counter
from dataclasses import dataclass
from random import Random
from typing import Any

from factkit.config.schema import Config, monitor_problems
from factkit.data import Example
from factkit.errors import ConfigError
from factkit.files.downloads import fetch
from factkit.inference.retrieval import EvidenceFinder
from factkit.inference.splits import read_split
from factkit.progress import track

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Split:
    examples: list[Example]
    provenance: dict[str, Any]


def load_splits(config: Config) -> dict[str, Split]:
    """Every file is read and checked before the slow work of retrieval starts."""
    data, trainer = config.data, config.trainer
    sample_seed = config.seed if trainer.sample_seed is None else trainer.sample_seed
    read = {}
    for name, location in (("train", data.train), ("dev", data.dev), ("test", data.test)):
        if location is not None:
            examples = read_split(data.reader, path := fetch(location), data.reader.task)
            cap = trainer.max_examples if name == "train" else trainer.max_eval_examples
            read[name] = _sample(examples, cap, sample_seed if name == "train" else 0)
            log.info("%s: %d of the %d examples in %s", name, len(read[name]), len(examples), path)
    if "dev" in read and (problems := monitor_problems(config, read["dev"])):  # Some metrics need gold.
        raise ConfigError(problems)

    finder = EvidenceFinder(data.corpus, data.retriever and data.retriever.to(trainer.device), data.reader)
    splits = {
        name: Split(finder.attach(examples), finder.describe(examples)) for name, examples in read.items()
    }
    train, provenance = splits["train"].examples, splits["train"].provenance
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
