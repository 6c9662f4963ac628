"""Words that predict the answer: Niven and Kao's (2019) applicability, productivity and coverage."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from scipy.special import rel_entr

from factkit.data import Example, Task
from factkit.experiments.audits.judging import Section, at_least, is_clear
from factkit.experiments.audits.words import words

_LISTED = 10
_NAMED = 3
_MIN_COVERAGE = 0.01
_RIGHT, _WRONG = "right choice", "wrong choice"


def check_cues(train: Sequence[Example], others: Mapping[str, list[Example]], task: Task) -> Section:
    """Cues are chosen on `train`. Their productivity on `others` shows whether they hold there."""
    outcomes = _outcomes(train, task)
    chances = _chances(train, task)
    elsewhere = {name: _outcomes(examples, task) for name, examples in others.items()}
    candidates = [
        (_strength(counts[outcome], counts.total(), chance), word, outcome)
        for word, counts in outcomes.items()
        for outcome, chance in chances.items()
        if word
        and counts.total() >= _MIN_COVERAGE * len(train)
        and counts[outcome] / counts.total() > chance + 1e-9
    ]
    cues: dict[str, dict[str, Any]] = {}
    for _, word, outcome in sorted(candidates, key=lambda item: (-item[0], item[1:])):
        if word in cues:
            continue
        hits, applicability, chance = outcomes[word][outcome], outcomes[word].total(), chances[outcome]
        # Bonferroni's correction: among thousands of words, some look productive by luck.
        p_value = min(1.0, at_least(hits, applicability, chance) * len(outcomes) * len(chances))
        cues[word] = {
            "word": word,
            "points_to": outcome,
            "applicability": applicability,
            "productivity": hits / applicability,
            "coverage": applicability / len(train),
            "chance": chance,
            "p_value": p_value,
            "clear": is_clear(p_value, hits / applicability - chance),
            "productivity_in": {
                name: found[word][outcome] / found[word].total() if word in found else None
                for name, found in elsewhere.items()
            },
        }
        if len(cues) == _LISTED:
            break
    part = "choices" if task.multiple_choice else "claims"
    clear = [cue for cue in cues.values() if cue["clear"]]
    return Section(
        {"of": part, "words": list(cues.values())}, [_finding(cue, part) for cue in clear[:_NAMED]]
    )


def _outcomes(examples: Sequence[Example], task: Task) -> dict[str, Counter[str]]:
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    for example in examples:
        for word, outcome in _applicable(example, task):
            outcomes[word][outcome] += 1
    return dict(outcomes)


def _applicable(example: Example, task: Task) -> Iterator[tuple[str, str]]:
    """A word applies if the claim holds it or, in multiple choice, if exactly one choice does."""
    if not task.multiple_choice:
        yield from ((word, str(example.label)) for word in set(words(example.claim)))
        return
    choices = [set(words(choice)) for choice in example.choices]
    holders = Counter(word for choice in choices for word in choice)
    for label, choice in zip(task.labels, choices, strict=True):
        outcome = _RIGHT if label == example.label else _WRONG
        yield from ((word, outcome) for word in choice if holders[word] == 1)


def _chances(examples: Sequence[Example], task: Task) -> dict[str, float]:
    if task.multiple_choice:
        return {_RIGHT: 1 / len(task.labels), _WRONG: 1 - 1 / len(task.labels)}
    counts = Counter(str(example.label) for example in examples)
    return {label: count / len(examples) for label, count in counts.items()}


def _strength(hits: int, applicability: int, chance: float) -> float:
    """The log-likelihood ratio against chance. It grows with the count, so a rare word needs more luck."""
    return float(
        rel_entr(hits, applicability * chance) + rel_entr(applicability - hits, applicability * (1 - chance))
    )


def _finding(cue: dict[str, Any], part: str) -> str:
    target = f"the {cue['points_to']}" if part == "choices" else cue["points_to"]
    others = "".join(
        f", {name} {productivity:.0%}"
        for name, productivity in cue["productivity_in"].items()
        if productivity is not None
    )
    return (
        f'The word "{cue["word"]}" in the {part} applies to {cue["coverage"]:.0%} of train, and goes with '
        f"{target} in {cue['productivity']:.0%} of those (chance {cue['chance']:.0%}{others})."
    )
