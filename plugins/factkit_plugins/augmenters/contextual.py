"""Swaps that WordNet offers for a word's sense, and that a masked language model expects in its place."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property, lru_cache
from importlib.metadata import distributions
from math import log, sqrt
from typing import Any

from factkit.files.cache import Store, code_digest, digest
from factkit_plugins.augmenters import grammar, lexicon
from factkit_plugins.augmenters.language_model import Gap, Guesses, LanguageModel, identity
from factkit_plugins.augmenters.swaps import Passage, Swap
from factkit_plugins.augmenters.tagging import SpacyTagger, Word
from factkit_plugins.augmenters.word_lists import reviewed_synonyms, word_list

_LEAST_SENSE_SHARE = 0.05
_LEAST_SIMILARITY = 0.5
_UNGUESSED = 1e-4
# The language model is slow, so it is asked only about swaps that would pass with these probabilities.
_HOPED_FOR = 0.02, 0.2


@dataclass(frozen=True)
class Candidate:
    swap: Swap
    agreement: float
    """The geometric mean, over the two words, of the chance that each has a sense that links them."""
    similarity: float
    """The cosine of their vectors."""
    is_reviewed: bool
    uses: float
    """Of the new word. A very common one, such as "see", has many other meanings."""

    def log_odds(self, new: float, old: float) -> float:
        """That the swap reads well, given the language model's probability of each word.

        A logistic regression on 420 model-labelled swaps, made with roberta-base and en_core_web_lg.
        """
        meaning = 1.36 * self.agreement + 7.07 * self.similarity + 1.34 * self.is_reviewed
        word = 2.48 * (self.swap.word.pos == lexicon.ADVERB) - 0.29 * log(self.uses + 0.5)
        return meaning + word + 0.5 * log(new) - 0.18 * log(old) - 1.2


class ContextualSynonyms:
    """What it finds is kept on disk, so that other seeds and later runs load neither model."""

    def __init__(self, language_model: str, pipeline: str, confidence: float) -> None:
        self.language_model = LanguageModel(language_model)
        self.tagger = SpacyTagger(pipeline, any_opening=True)
        self.least_log_odds = log(confidence / (1 - confidence))
        self._free_words = lru_cache(maxsize=50_000)(self._find_free_words)

    def swaps(self, passage: Passage) -> list[list[Swap]]:
        """For each of its sentences."""
        [stored] = self._store.fill([digest(astuple(passage))], [passage], self._compute)
        return [[Swap(Word(*word), new) for word, new in swaps] for swaps in json.loads(stored)]

    @cached_property
    def _store(self) -> Store:
        packages = ("lemminflect", "nltk", "spacy", self.tagger.pipeline)
        libraries = [[found.version for found in distributions(name=name)][:1] for name in packages]
        models = [identity(name) for name in (self.language_model.name, self.tagger.pipeline)]
        lists = [sorted(word_list(name)) for name in ("fixed", "offensive", "reviewed")]
        key = digest(code_digest(type(self)), libraries, models, lists, self.least_log_odds)
        return Store("synonyms", key)

    def _compute(self, passages: Sequence[Passage]) -> list[bytes]:
        return [json.dumps(self._choose(passage)).encode() for passage in passages]

    def _choose(self, passage: Passage) -> list[list[tuple[Any, ...]]]:
        asked = list(self.questions(passage))
        answers = self.language_model.guess([gap for *_, gap in asked])
        chosen: list[list[tuple[Any, ...]]] = [[] for _ in passage.sentences]
        for (number, candidate, _), guesses in zip(asked, answers, strict=True):
            if self._fits(candidate, guesses):
                chosen[number].append(astuple(candidate.swap))
        return chosen

    def questions(self, passage: Passage) -> Iterator[tuple[int, Candidate, Gap]]:
        """The swaps for the language model to judge, each with its sentence's number and its place."""
        for number, sentence in enumerate(passage.sentences):
            for word, lemma in self._free_words(sentence):
                for candidate in self._candidates(word, lemma, sentence, passage):
                    if candidate.log_odds(*_HOPED_FOR) >= self.least_log_odds:
                        yield number, candidate, Gap.at(sentence, word.start, word.end)

    def _fits(self, candidate: Candidate, guesses: Guesses) -> bool:
        new, old = guesses.get(candidate.swap.new, 0), guesses.get(candidate.swap.word.text, 0)
        return new > 0 and candidate.log_odds(new, max(old, _UNGUESSED)) >= self.least_log_odds

    def _find_free_words(self, sentence: str) -> list[tuple[Word, str]]:
        """Unlike the rules alone, this may swap in a compound or before a preposition."""
        return [
            (word, lemma)
            for word in self.tagger.words(sentence)
            if (lemma := grammar.sole_lemma(word)) and not grammar.is_in_phrase(word, sentence)
        ]

    def _candidates(self, word: Word, lemma: str, sentence: str, passage: Passage) -> Iterator[Candidate]:
        own_senses: dict[str, dict[Any, float]] = defaultdict(dict)  # By close word, with their shares.
        its_senses: dict[str, set[Any]] = defaultdict(set)
        for share, sense in lexicon.sense_shares(lemma, word.pos, passage.context):
            for name, its_sense in lexicon.close_words(sense, lemma, word.pos):
                own_senses[name][sense] = share
                its_senses[name].add(its_sense)
        for name in sorted(own_senses):
            if (own_share := sum(own_senses[name].values())) < _LEAST_SENSE_SHARE:
                continue
            new = grammar.inflect_like(word, lemma, name)
            if not (new and passage.allows(sentence, word, name, new)):
                continue
            if (similarity := self.tagger.similarity(word.text, new)) >= _LEAST_SIMILARITY:
                shares = lexicon.sense_shares(name, word.pos, passage.context)
                its_share = sum(share for share, sense in shares if sense in its_senses[name])
                is_reviewed = name in reviewed_synonyms().get((lemma, word.pos), ())
                uses = lexicon.total_uses(name, word.pos)
                yield Candidate(Swap(word, new), sqrt(own_share * its_share), similarity, is_reviewed, uses)
