"""Two ways to find the words of a sentence whose part of speech is known."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from factkit import FactkitError
from factkit_plugins.augmenters.lexicon import ADJECTIVE, ADVERB, NOUN, VERB, clear_part_of_speech

UNIVERSAL_TAGS = {NOUN: "NOUN", VERB: "VERB", ADJECTIVE: "ADJ", ADVERB: "ADV"}

# A whole lower-case word: no name, and no part of a contraction, compound, number or address.
_PLAIN_WORD = re.compile(r"(?<![^\s(])[a-z]{3,}(?=[.,;:!?)]*(?:\s|$))")
# A first word's capital may mark a name. It does not in "Children learn", unlike "Cars is" or "Jobs founded".
_OPENING_PLURAL = re.compile(
    r"(?:[A-Z][a-z]{2,}s|Children)(?= (?:are|have|do|should|need|who)(?:n't)? [a-z])"
)
_OPENING_WORD = re.compile(r"[A-Z][a-z]{2,}(?= [a-z])")
_QUOTATION = re.compile(r'"[^"]*"|“[^”]*”|``.*?\'\'')


@dataclass(frozen=True)
class Word:
    text: str
    """In lower case."""
    start: int
    pos: str
    tag: str = ""
    """The Penn Treebank tag, if known."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def _plain_words(sentence: str, first_word: re.Pattern[str] = _OPENING_PLURAL) -> Iterator[re.Match[str]]:
    unquoted = _QUOTATION.sub(lambda quotation: "_" * len(quotation[0]), sentence)
    if opening := first_word.match(unquoted):
        yield opening
    yield from _PLAIN_WORD.finditer(unquoted)


class WordNetTagger:
    """Knows the words that nearly always have the same part of speech."""

    def words(self, sentence: str) -> Iterator[Word]:
        for match in _plain_words(sentence):
            if pos := clear_part_of_speech(match[0].lower()):
                yield Word(match[0].lower(), match.start(), pos)


class SpacyTagger:
    """Knows every word that a spaCy pipeline tags, outside its named entities.

    With `any_opening`, the pipeline alone says whether a capitalised first word is a name.
    """

    def __init__(self, pipeline: str, any_opening: bool = False) -> None:
        self.pipeline = pipeline
        self.first_word = _OPENING_WORD if any_opening else _OPENING_PLURAL

    @cached_property
    def _nlp(self) -> Any:
        import spacy

        try:
            nlp = spacy.load(self.pipeline, exclude=["parser", "lemmatizer"])
        except OSError as error:
            raise FactkitError(
                f"cannot load the spaCy pipeline {self.pipeline!r}; name a pipeline's folder, "
                "or install one, as in: python -m spacy download en_core_web_sm"
            ) from error
        if not {"tagger", "morphologizer", "attribute_ruler"} & set(nlp.pipe_names):
            raise FactkitError(f"the spaCy pipeline {self.pipeline!r} does not tag parts of speech")
        return nlp

    def words(self, sentence: str) -> Iterator[Word]:
        parts_of_speech = {tag: pos for pos, tag in UNIVERSAL_TAGS.items()}
        plain = {(match.start(), match[0]) for match in _plain_words(sentence, self.first_word)}
        for token in self._nlp(sentence):
            if (token.idx, token.text) in plain and token.pos_ in parts_of_speech and not token.ent_type_:
                yield Word(token.lower_, token.idx, parts_of_speech[token.pos_], token.tag_)

    def similarity(self, word: str, other: str) -> float:
        """The cosine of the two words' vectors, or 0 if one has none."""
        vocab = self._nlp.vocab
        if not vocab.vectors.size:
            raise FactkitError(
                f"language_model needs word vectors, and the spaCy pipeline {self.pipeline!r} has none; "
                "en_core_web_lg has them"
            )
        first, second = vocab[word], vocab[other]
        return float(first.similarity(second)) if first.vector_norm and second.vector_norm else 0.0
