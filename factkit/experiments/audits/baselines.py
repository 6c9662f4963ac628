"""Classifiers that read only a part of each example, and so should do no better than guessing."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from random import Random
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix

from factkit.data import Example, Task
from factkit.experiments.audits.judging import Section, is_clear, shuffle_test
from factkit.experiments.audits.words import words_and_pairs
from factkit.metrics import wilson_interval

_HELD_OUT = 0.2
_PARTS = {"claim_only": "claim", "choice_only": "choices (warrants)", "evidence_only": "evidence"}

Guesses = tuple[np.ndarray, np.ndarray]
"""The likeliest labels, and those that would be likeliest if all labels were equally common."""


def check_baselines(
    files: Mapping[str, list[Example]], loaded: Mapping[str, list[Example]], task: Task
) -> Section:
    """Evidence comes from `loaded`, because retrieving for whole files can take hours."""
    section = Section()
    for name, part in _PARTS.items():
        train, dev = _train_and_dev(loaded if name == "evidence_only" else files)
        if not dev or len({example.label for example in train}) < 2:
            continue
        if name == "claim_only":
            guesses = _classify(train, dev, lambda example: example.claim)
        elif name == "choice_only" and task.multiple_choice:
            guesses = _choose(train, dev, task)
        elif name == "evidence_only" and any(example.evidence for example in train):
            guesses = _classify(train, dev, _evidence_text)
        else:
            continue
        scored_on = "dev" if "dev" in files else "held-out train"
        figures = section.figures[name] = {"scored_on": scored_on, **_score(train, dev, guesses)}
        if is_clear(figures["p_value"], figures["balanced_accuracy"] - figures["balanced_chance"]):
            section.findings.append(
                f"The label can be guessed from the {part} alone: accuracy {figures['accuracy']:.3f} on "
                f"{scored_on} (majority {figures['majority']:.3f}), balanced accuracy "
                f"{figures['balanced_accuracy']:.3f} (chance {figures['balanced_chance']:.3f})."
            )
    return section


def _train_and_dev(splits: Mapping[str, list[Example]]) -> tuple[list[Example], list[Example]]:
    """Without a dev file some claims are held out, each with all its examples."""
    if "dev" in splits:
        return splits["train"], splits["dev"]
    claims = sorted({example.claim for example in splits["train"]})
    held = set(Random(0).sample(claims, round(_HELD_OUT * len(claims))))
    return (
        [example for example in splits["train"] if example.claim not in held],
        [example for example in splits["train"] if example.claim in held],
    )


def _evidence_text(example: Example) -> str:
    return " ".join(item.passage for item in example.evidence or ())


def _features(train: list[str], dev: list[str]) -> tuple[Any, Any]:
    vectorizer = TfidfVectorizer(analyzer=words_and_pairs, sublinear_tf=True)
    return vectorizer.fit_transform(train), vectorizer.transform(dev)


def _classify(train: Sequence[Example], dev: Sequence[Example], text: Callable[[Example], str]) -> Guesses:
    train_features, dev_features = _features(list(map(text, train)), list(map(text, dev)))
    labels = [example.label for example in train]
    model = LogisticRegression(solver="newton-cg").fit(train_features, labels)
    probabilities = model.predict_proba(dev_features)
    counts = [labels.count(label) for label in model.classes_]
    return model.classes_[probabilities.argmax(1)], model.classes_[(probabilities / counts).argmax(1)]


def _choose(train: Sequence[Example], dev: Sequence[Example], task: Task) -> Guesses:
    """Score each choice by the words that set it apart from its rivals. Its position plays no part."""
    train_features, dev_features = _features(
        *([choice for example in split for choice in example.choices] for split in (train, dev))
    )
    count = len(task.labels)
    less_mean = sparse.kron(sparse.identity(len(train)), np.eye(count) - 1 / count, format="csr")
    is_right = [label == example.label for example in train for label in task.labels]
    model = LogisticRegression(solver="newton-cg").fit(less_mean @ train_features, is_right)
    guesses = np.array(task.labels)[model.decision_function(dev_features).reshape(-1, count).argmax(1)]
    return guesses, guesses


def _score(train: Sequence[Example], dev: Sequence[Example], guesses: Guesses) -> dict[str, Any]:
    """The test is of balanced accuracy, because one dominant label hides a signal from plain accuracy."""
    truth = np.array([example.label for example in dev])
    right = int((guesses[0] == truth).sum())
    commonest = Counter(example.label for example in train).most_common(1)[0][0]
    labels = np.unique(truth)
    # The last row and column take guesses of labels that dev lacks.
    positions = {label: position for position, label in enumerate(labels)}
    rows, columns = ([positions.get(label, len(labels)) for label in side] for side in (guesses[1], truth))
    confusion = confusion_matrix(rows, columns, labels=range(len(labels) + 1))[:, :-1]
    balanced, chance, p_value = shuffle_test(
        [confusion], lambda tables: (tables.diagonal(axis1=-2, axis2=-1) / confusion.sum(0)).mean(-1)
    )
    return {
        "trained_on": len(train),
        "count": len(dev),
        "accuracy": right / len(dev),
        "accuracy_interval": wilson_interval(right, len(dev)),
        "majority": float((truth == commonest).mean()),
        "balanced_accuracy": balanced,
        "balanced_chance": chance,
        "p_value": p_value,
    }
