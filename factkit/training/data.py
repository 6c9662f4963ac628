"""The splits of a training run, with their evidence."""

import logging
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field
from itertools import accumulate, groupby
from pathlib import Path
from random import Random
from typing import Any

from factkit.config.schema import Config, monitor_problems
from factkit.data import Example
from factkit.errors import ConfigError, FactkitError
from factkit.files.downloads import fetch
from factkit.inference.retrieval import EvidenceFinder
from factkit.inference.splits import read_split
from factkit.progress import track

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Split:
    examples: list[Example]
    provenance: dict[str, Any]
    as_read: list[Example] = field(default_factory=list)
    """The same examples before retrieval and augmentation."""


def load_splits(config: Config) -> dict[str, Split]:
    """Every file is read and checked before the slow work of retrieval starts."""
    data, trainer = config.data, config.trainer
    sample_seed = config.seed if trainer.sample_seed is None else trainer.sample_seed
    read = {}
    for name, location in (("train", data.train), ("dev", data.dev), ("test", data.test)):
        if location is not None:
            examples = read_split(data.reader, path := fetch(location), data.reader.task)
            examples = _trainable(examples, path) if name == "train" else examples
            cap = trainer.max_examples if name == "train" else trainer.max_eval_examples
            read[name] = _sample(examples, cap, sample_seed if name == "train" else 0)
            log.info("%s: %d of the %d examples in %s", name, len(read[name]), len(examples), path)
    if "dev" in read and (problems := monitor_problems(config, read["dev"])):  # Some metrics need gold.
        raise ConfigError(problems)

    finder = finder_of(config)
    splits = {
        name: Split(finder.attach(examples), finder.describe(examples), examples)
        for name, examples in read.items()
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
    return splits | {"train": Split(train, provenance, read["train"])}


def finder_of(config: Config) -> EvidenceFinder:
    data, device = config.data, config.trainer.device
    retriever, in_context = (part and part.to(device) for part in (data.retriever, data.context_retriever))
    return EvidenceFinder(data.corpus, retriever, data.reader, in_context, data.parsers)


def _trainable(examples: list[Example], path: Path) -> list[Example]:
    """Of answers, the sentences that assert something and have a label of their own."""
    vague = {item.answer.id for item in examples if item.answer and not item.answer.has_sentence_labels}
    if vague:
        log.warning(
            "%s: left out %d unsupported answer(s) that have no spans; `factkit tune` can use them",
            path,
            len(vague),
        )
    kept = [
        item for item in examples if not item.is_skipped and not (item.answer and item.answer.id in vague)
    ]
    if not kept:
        raise FactkitError(f"{path} holds no sentence to train on")
    return kept


def class_weights(config: Config, examples: list[Example]) -> dict[str, float]:
    weights = config.trainer.class_weights
    if weights == "balanced":
        counts = Counter(str(example.label) for example in examples)
        return {label: len(examples) / (len(counts) * count) for label, count in counts.items()}
    return weights if isinstance(weights, dict) else {}


def _sample(examples: list[Example], cap: int | None, seed: int) -> list[Example]:
    if cap is None or cap >= len(examples):
        return examples
    if any(example.answer for example in examples):
        return _sample_answers(examples, cap, seed)
    # A prefix of one shuffle: a larger cap keeps the smaller one's examples, and their cached work.
    order = Random(seed).sample(range(len(examples)), len(examples))
    return [examples[position] for position in sorted(order[:cap])]


def _sample_answers(examples: list[Example], cap: int, seed: int) -> list[Example]:
    """Whole answers, until they have `cap` sentences."""
    answers = [list(run) for _, run in groupby(examples, lambda example: example.answer)]
    order = Random(seed).sample(range(len(answers)), len(answers))
    count = bisect_left(list(accumulate(len(answers[position]) for position in order)), cap) + 1
    return [example for position in sorted(order[:count]) for example in answers[position]]
