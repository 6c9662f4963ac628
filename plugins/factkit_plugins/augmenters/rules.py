"""Swaps that WordNet and a few rules of grammar allow, with no language model to check them."""

from functools import lru_cache

from factkit_plugins.augmenters import grammar, lexicon
from factkit_plugins.augmenters.swaps import Passage, Swap
from factkit_plugins.augmenters.tagging import SpacyTagger, Word, WordNetTagger


class RuledSynonyms:
    def __init__(self, pipeline: str | None, strict: bool) -> None:
        self.tagger = WordNetTagger() if pipeline is None else SpacyTagger(pipeline)
        self.synonyms = lexicon.natural_synonyms if strict else lexicon.all_synonyms
        self._free_words = lru_cache(maxsize=50_000)(self._find_free_words)

    def swaps(self, passage: Passage) -> list[list[Swap]]:
        """For each of its sentences."""
        return [
            [
                Swap(word, new)
                for word, lemma in self._free_words(sentence)
                for synonym in self.synonyms(lemma, word.pos, passage.context)
                if (new := grammar.inflect_like(word, lemma, synonym))
                and passage.allows(sentence, word, synonym, new)
            ]
            for sentence in passage.sentences
        ]

    def _find_free_words(self, sentence: str) -> list[tuple[Word, str]]:
        """The words that a synonym could replace, with their lemmas."""
        return [
            (word, lemma)
            for word in self.tagger.words(sentence)
            if (lemma := grammar.sole_lemma(word)) and not grammar.is_bound(word, sentence)
        ]
