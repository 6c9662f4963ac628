import logging
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from factkit import (
    NOT_ENOUGH_INFO,
    REFUTES,
    SUPPORTS,
    VERDICTS,
    Case,
    Decider,
    Decision,
    Evidence,
    Hit,
    Judge,
    Query,
)
from factkit.data import Citation, cite, most_likely
from factkit.files.downloads import NameOrPath
from factkit_plugins.deciders.disputes import Disputes, Witness, relevance
from factkit_plugins.deciders.hearing import Hearing, hear
from factkit_plugins.deciders.options import Probability, require_verdicts
from factkit_plugins.deciders.passages import by_novelty
from factkit_plugins.deciders.signals import log_odds, signals_of
from factkit_plugins.deciders.weights import Weights

log = logging.getLogger(__name__)
SHIPPED = {name: Path(__file__).with_name(f"{name}.safetensors") for name in ("default", "fast")}
_FILE = "weights.safetensors"
_MOST_CITED = 3
_NEW_WORDS_TO_BE_CITED = 2
_SURE_DENIAL = 0.9


@Decider.register("learnt")
class LearntDecider(Decider):
    """The model reads a passage and the best sentences, and a fitted regression weighs what it says.

    The regression also sees the model's hidden states, and the words, names, numbers and dates that the
    evidence lacks. `factkit tune` fits it further.

    Args:
        weights: A file, or one of the two that ship: `default`, and `fast` for the shorter readings of
            `--fast`. Null starts from the model's own view.
        passage_words: The length of the passage: the best sentences with their neighbours.
        answer_words: The same for a sentence of an answer.
        sentences: How many are also read alone, until one takes a side.
        min_relevance: Below this, a sentence is cited only if it decides, and read alone only if the best.
        min_relevance_elsewhere: Another document must be this relevant to join the passage, or to dispute.
        rivals: How many more sentences are read to see whether the sources disagree.
        min_confidence_to_dispute: Both sides of a dispute must be this sure.
        flag_below: In an unsupported answer, the sentences with less support than this are flagged.
        penalty: In fitting, how firmly the signals' weights are held where they were.
        state_penalty: The same for the hidden states. Null learns nothing from them.
    """

    def __init__(
        self,
        weights: Literal["default", "fast"] | NameOrPath | None = None,
        passage_words: PositiveInt = 140,
        answer_words: PositiveInt = 110,
        sentences: PositiveInt = 2,
        min_relevance: Probability = 0.05,
        min_relevance_elsewhere: Probability = 0.5,
        rivals: NonNegativeInt = 2,
        min_confidence_to_dispute: Probability = 0.9,
        flag_below: Probability = 0.85,
        penalty: PositiveFloat = 10.0,
        state_penalty: PositiveFloat | None = 0.3,
    ) -> None:
        self.weights = weights
        self.passage_words = passage_words
        self.answer_words = answer_words
        self.sentences = sentences
        self.min_relevance = min_relevance
        self.rivals = rivals
        self.disputes = Disputes(min_relevance_elsewhere, min_confidence_to_dispute)
        self.flag_below = flag_below
        self.penalty = penalty
        self.state_penalty = state_penalty

    @cached_property
    def heads(self) -> Weights:
        if self.weights is None:
            return Weights()
        return Weights.read(SHIPPED.get(self.weights) or Path(self.weights))

    def hear(self, cases: Sequence[Case], judge: Judge) -> list[Hearing]:
        require_verdicts("learnt", judge)
        if self.heads.model and not _same_model(self.heads.model, judge.model_name):
            log.warning(
                "The learnt decider was fitted to %s, not to %s, so its probabilities are not calibrated; "
                "fit it with `factkit tune`, or use --decider rules",
                *(self.heads.model, judge.model_name or "this model"),
            )
            self.heads = self.heads.for_another_model()
        blank = (Hit(Evidence(""), 0.0, 0.0),)
        filled = [case if case.hits else replace(case, hits=blank, context=None) for case in cases]
        limits = (self.passage_words, self.answer_words, self.sentences)
        return hear(filled, judge, *limits, self.min_relevance, self.disputes.min_relevance)

    def decide(self, cases: Sequence[Case], judge: Judge) -> list[Decision]:
        hearings = self.hear(cases, judge)
        rivals = [self._rivals(hearing) for hearing in hearings]
        queries = [
            Query(case.claim, (hit.evidence,))
            for case, hits in zip(cases, rivals, strict=True)
            for hit in hits
        ]
        readings, decisions = iter(judge.read(queries)), []
        for case, hearing, signals, hits in zip(cases, hearings, signals_of(hearings), rivals, strict=True):
            head = self.heads.claims if hearing.case.context is None else self.heads.sentences
            chances = dict(
                zip(VERDICTS, head.probabilities([signals], states_of([hearing]))[0].tolist(), strict=True)
            )
            if hearing.case.context is not None:
                chances = _heeding_denial(chances, hearing.together.probabilities)
            others = [
                Witness(hit, reading, reading.label) for hit, reading in zip(hits, readings, strict=False)
            ]
            if not case.hits:
                decisions.append(Decision(chances, [], label=NOT_ENOUGH_INFO))
            elif dispute := self.disputes.find(case.claim, hearing.witnesses + others, judge):
                decisions.append(_disputed(chances, dispute))
            else:
                decisions.append(Decision(chances, self._citations(hearing, most_likely(chances))))
        return decisions

    def conclude(self, sentences: Sequence[Decision]) -> tuple[float, list[Decision]]:
        """Small doubts would add up to flag every long answer, so the answer is judged first."""
        supports = [sentence.probabilities[SUPPORTS] for sentence in sentences]
        support = min(float(self.heads.answers.probabilities([answer_signals(supports)])[0, 0]), *supports)
        if any(sentence.label != SUPPORTS for sentence in sentences):
            support = min(support, 0.499)
        if support >= 0.5:
            return support, list(sentences)
        return support, [
            _flagged(sentence) if own < self.flag_below or own == min(supports) else sentence
            for sentence, own in zip(sentences, supports, strict=True)
        ]

    def fit(self, cases: Sequence[Case], labels: Sequence[str], judge: Judge) -> None:
        labelled = list(zip(self.hear(cases, judge), labels, strict=True))
        for name in ("claims", "sentences"):
            if own := [pair for pair in labelled if (pair[0].case.context is None) == (name == "claims")]:
                hearings, truth = zip(*own, strict=True)
                # An answer's support is a probability, so its sentences keep their true shares.
                importance = balanced(truth) if name == "claims" else 1
                inputs = (signals_of(hearings), states := states_of(hearings), targets_of(truth) * importance)
                head = getattr(self.heads, name).fitted(*inputs, self.penalty)
                if states is not None and self.state_penalty is not None:
                    head = head.corrected(*inputs, self.state_penalty)
                setattr(self.heads, name, head)
        self.heads.model = judge.model_name

    def fit_answers(self, answers: Sequence[Sequence[Decision]], are_faithful: Sequence[bool]) -> None:
        signals = [answer_signals([item.probabilities[SUPPORTS] for item in answer]) for answer in answers]
        targets = np.array([[is_faithful, not is_faithful] for is_faithful in are_faithful], float)
        self.heads.answers = self.heads.answers.fitted(
            signals, None, targets * balanced(are_faithful), self.penalty
        )

    def save(self, folder: Path) -> None:
        self.heads.write(folder / _FILE)

    def load(self, folder: Path) -> None:
        self.heads = Weights.read(folder / _FILE)

    def _rivals(self, hearing: Hearing) -> list[Hit]:
        """The best relevant sentence of each other document, or if there is none the next one of the same."""
        if not any(map(self.disputes.insists, hearing.witnesses)):
            return []
        heard, rest = (
            [witness.hit for witness in hearing.witnesses],
            hearing.case.hits[len(hearing.witnesses) :],
        )
        best: dict[str, Hit] = {}
        for hit in self.disputes.rivals(heard, rest):
            best.setdefault(hit.evidence.document, hit)
        return (list(best.values()) or self.disputes.rivals([], rest[:1]))[: self.rivals]

    def _citations(self, hearing: Hearing, label: str) -> list[Citation]:
        if label == NOT_ENOUGH_INFO and hearing.witnesses:
            related = (
                hit for hit in hearing.case.hits[: self.sentences] if relevance(hit) >= self.min_relevance
            )
            return [cite(hit.evidence, hit.relevance, label) for hit in related]
        if agreeing := [witness.citation for witness in hearing.witnesses if witness.stance == label]:
            return agreeing
        # No sentence says it alone, so cite the few of the passage that between them hold the claim's words.
        hits = {hit.evidence: hit for hit in hearing.case.hits if hit.evidence in hearing.passage}
        read = [*hits.values(), *(Hit(unit, 0.0) for unit in hearing.passage if unit not in hits)]
        best, *others = islice(by_novelty(hearing.case.claim, read, bool(hearing.witnesses)), _MOST_CITED)
        chosen = [best[0]] if best[1] or label != NOT_ENOUGH_INFO else []
        chosen += [hit for hit, new_words in others if new_words >= _NEW_WORDS_TO_BE_CITED]
        return [cite(hit.evidence, hit.relevance, label) for hit in chosen]


def states_of(hearings: Sequence[Hearing]) -> np.ndarray | None:
    states = [hearing.together.states for hearing in hearings if hearing.together.states is not None]
    return np.stack(states) if states else None


def targets_of(labels: Sequence[str]) -> np.ndarray:
    return np.eye(len(VERDICTS))[[VERDICTS.index(label) for label in labels]]


def balanced(labels: Sequence[object]) -> np.ndarray:
    """Each example's importance [n, 1], such that every label has as much."""
    counts = Counter(labels)
    return np.array([[len(labels) / len(counts) / counts[label]] for label in labels])


def answer_signals(supports: Sequence[float]) -> dict[str, float]:
    return {
        "bias": 1.0,
        "all hold": log_odds(math.prod(supports)),
        "weakest holds": log_odds(min(supports)),
        "length": math.log(len(supports)),
    }


def _same_model(first: str, second: str) -> bool:
    """A copy of a checkpoint in a folder of its name will do."""
    return Path(first).name == Path(second).name


def _heeding_denial(chances: dict[str, float], reading: Mapping[str, float]) -> dict[str, float]:
    """Most sentences of real answers are true, so the head lets shared words outvote a sure denial."""
    if reading[REFUTES] < _SURE_DENIAL:
        return chances
    return {key: (chances[key] + 2 * reading[key]) / 3 for key in chances}


def _disputed(chances: dict[str, float], dispute: list[Witness]) -> Decision:
    """The challenger's view takes a share, so that the verdict is no surer than its sources agree."""
    label = dispute[0].stance
    mixed = {
        key: (chances[key] + sum(item.reading.probabilities[key] for item in dispute)) / 3 for key in chances
    }
    return Decision(mixed, [witness.citation for witness in dispute], conflict=True, label=label)


def _flagged(sentence: Decision) -> Decision:
    if sentence.label != SUPPORTS:
        return sentence
    label = max((NOT_ENOUGH_INFO, REFUTES), key=sentence.probabilities.__getitem__)
    return replace(sentence, label=label, evidence=[{**item, "stance": label} for item in sentence.evidence])
