"""Fitting a synonym into a sentence: where one can stand, its inflection, and "a" or "an"."""

import re
from functools import cache

from factkit_plugins.augmenters.lexicon import ADVERB, NOUN, clear_part_of_speech, is_phrase
from factkit_plugins.augmenters.tagging import UNIVERSAL_TAGS, Word
from factkit_plugins.augmenters.word_lists import word_list

_TOKEN = re.compile(r"[\w'’-]+|\S")
_ARTICLE = re.compile(r"(?:(?<![\w'’-])an?|^An?|(?<=[.!?] )An?)(?=\s+\(?$)")
_VOWEL_SOUND = re.compile(
    r"(?!eu|ewe|on(c?e)|uni(?![mn]|de)|u[bfkrstv][aeiou]|unan)[aeiou]|h(eir|ono|ones|our)"
)


def _neighbours(word: Word, sentence: str) -> tuple[list[str], list[str]]:
    """Up to two tokens on either side."""
    before, after = sentence[: word.start].lower(), sentence[word.end :].lower()
    return _TOKEN.findall(before)[-2:], _TOKEN.findall(after)[:2]


def is_in_phrase(word: Word, sentence: str) -> bool:
    before, after = _neighbours(word, sentence)
    window, place = [*before, word.text, *after], len(before)
    return any(
        is_phrase(*window[start : start + size])
        for size in (2, 3)
        for start in range(max(0, place - size + 1), min(place, len(window) - size) + 1)
    )


def is_bound(word: Word, sentence: str) -> bool:
    """Whether the words around `word` depend on it, so that no synonym could take its place."""
    if is_in_phrase(word, sentence):
        return True
    before, after = _neighbours(word, sentence)
    previous, following = before[-1] if before else "", after[0] if after else ""
    if word.pos == NOUN:  # a compound, such as "college students" or "student loans"
        modifies = word.text in lemmas(word.text, NOUN) and _can_be_noun(following)
        return modifies or (_can_be_noun(previous) and clear_part_of_speech(previous) == NOUN)
    return word.pos != ADVERB and following in word_list("prepositions")  # "depends on", "good at"


def _can_be_noun(word: str) -> bool:
    return len(word) > 2 and word not in word_list("fixed") and bool(lemmas(word, NOUN))


@cache
def lemmas(word: str, pos: str) -> tuple[str, ...]:
    from lemminflect import getAllLemmas

    return getAllLemmas(word, UNIVERSAL_TAGS[pos]).get(UNIVERSAL_TAGS[pos], ())


def sole_lemma(word: Word) -> str | None:
    """The dictionary form of a word that may be swapped, unless it has two."""
    found = () if word.text in word_list("fixed") else lemmas(word.text, word.pos)
    return found[0] if len(found) == 1 else None


@cache
def _forms(lemma: str, pos: str) -> dict[str, tuple[str, ...]]:
    """Spellings by Penn Treebank tag, the usual one first."""
    from lemminflect import getAllInflections

    forms = getAllInflections(lemma, UNIVERSAL_TAGS[pos])
    if "VBD" in forms:
        forms.setdefault("VBN", forms["VBD"])  # listed only where the two differ
    return forms


def inflect_like(word: Word, lemma: str, synonym: str) -> str | None:
    """`synonym` in the form that `word` has, unless that is in doubt: "showed" or "shown"?"""
    forms, new_forms = _forms(lemma, word.pos), _forms(synonym, word.pos)
    tags = [tag for tag, spellings in forms.items() if word.text == spellings[0]]
    if word.tag in tags:
        tags = [word.tag]
    spellings = {new_forms[tag][0] if tag in new_forms else None for tag in tags}
    return spellings.pop() if len(spellings) == 1 else None


def substitute(sentence: str, word: Word, replacement: str) -> str:
    """The sentence with `replacement` for `word`, and the article before it in agreement."""
    if sentence[word.start].isupper():
        replacement = replacement.capitalize()
    ending = "n" if _VOWEL_SOUND.match(replacement) else ""
    before = _ARTICLE.sub(lambda article: article[0][0] + ending, sentence[: word.start])
    return before + replacement + sentence[word.end :]
