"""Whether the count or the order of evidence gives the label away."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from factkit.experiments.audits.evidence import EvidenceList
from factkit.experiments.audits.judging import Section, cross_table, is_clear, shuffle_test

_MAX_VALUE = 30  # Larger counts and positions are pooled, which bounds the tables.
_SENTENCES = {"match": "best-matching", "length": "longest", "is_gold": "gold"}


def check_count(splits: Mapping[str, list[EvidenceList]]) -> Section:
    section = Section()
    for name, lists in splits.items():
        counts = np.array([len(evidence) for evidence in lists])
        # Few claims share a large count, so those fall into bins of like size.
        edges = np.unique(counts)
        if len(edges) > _MAX_VALUE:
            edges = np.quantile(counts, np.linspace(0, 1, 10, endpoint=False))
        labels = [evidence.label for evidence in lists]
        figures = _best_rule([zip(np.digitize(counts, edges).tolist(), labels, strict=True)])
        means = {label: float(counts[np.array(labels) == label].mean()) for label in sorted(set(labels))}
        section.figures[name] = figures | {"mean_by_label": means}
        if figures["clear"]:
            shown = ", ".join(f"{label} {mean:.1f}" for label, mean in means.items())
            section.findings.append(
                f"In {name}, the number of evidence sentences gives the label away: {_gain(figures)}. "
                f"Sentences a claim: {shown}."
            )
    return section


def check_order(splits: Mapping[str, list[EvidenceList]]) -> Section:
    """Only lists of one length are compared, so that a leak by count is not reported again."""
    section = Section()
    rng = np.random.default_rng(0)
    for name, lists in splits.items():
        found = section.figures[name] = {}
        for field, sentence in _SENTENCES.items():
            by_count = defaultdict(list)
            for evidence in lists:
                scores = getattr(evidence, field)
                if len(evidence) > 1 and (field != "is_gold" or scores.any()):
                    # Giving ties to the first would make a label with many ties look like a position.
                    position = rng.choice(np.flatnonzero(scores == scores.max()))
                    by_count[len(evidence)].append((min(position, _MAX_VALUE), evidence.label))
            if by_count:
                found[sentence] = _best_rule(by_count.values())
        if clear := [sentence for sentence, figures in found.items() if figures["clear"]]:
            worst = max(clear, key=lambda sentence: found[sentence]["accuracy"] - found[sentence]["shuffled"])
            section.findings.append(
                f"In {name}, the place of the {worst} sentence gives the label away: {_gain(found[worst])}."
            )
    return section


def _best_rule(groups: Iterable[Iterable[tuple[int, str]]]) -> dict[str, Any]:
    """Answer each value with its commonest label, and compare with doing so after shuffling the labels."""
    tables = [cross_table(*zip(*group, strict=True)) for group in groups]
    count = int(sum(table.sum() for table in tables))
    accuracy, shuffled, p_value = shuffle_test(tables, lambda table: table.max(-1).sum(-1) / count)
    return {
        "count": count,
        "accuracy": accuracy,
        "shuffled": shuffled,
        "p_value": p_value,
        "clear": is_clear(p_value, accuracy - shuffled),
    }


def _gain(figures: Mapping[str, Any]) -> str:
    return f"accuracy {figures['accuracy']:.3f}, against {figures['shuffled']:.3f} with shuffled labels"
