"""A swap of one word, and the text around it that rules some swaps out."""

import re
from dataclasses import dataclass
from functools import cached_property

from factkit_plugins.augmenters import lexicon
from factkit_plugins.augmenters.tagging import Word

_CAPITALISED_INSIDE_SENTENCE = re.compile(r"(?<=[\w,] )[A-Z][a-z]+")


@dataclass(frozen=True)
class Swap:
    word: Word
    new: str


@dataclass(frozen=True)
class Passage:
    """All the text of one example."""

    sentences: tuple[str, ...]
    titles: tuple[str, ...]

    @cached_property
    def context(self) -> frozenset[str]:
        """The clues to a word's sense."""
        return lexicon.content_words([*self.sentences, *self.titles])

    @cached_property
    def _names(self) -> set[str]:
        return {
            name.lower() for text in self.sentences for name in _CAPITALISED_INSIDE_SENTENCE.findall(text)
        }

    def allows(self, sentence: str, word: Word, synonym: str, inflected: str) -> bool:
        """A repeated word would end up under two names, and one that is already there with two meanings."""
        words = words_of(sentence)
        is_free = word.text not in self._names and words.count(word.text) <= 1
        return is_free and synonym not in words and inflected not in words


def words_of(sentence: str) -> list[str]:
    return re.findall(r"\w+", sentence.lower())
