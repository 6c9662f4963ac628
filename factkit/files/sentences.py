"""Finding sentences with spaCy's sentencizer, repaired where a full stop misleads it."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import Any

from factkit.data import nfc

MAX_SENTENCE_CHARACTERS = 1000
_WORDS_PER_CALL = 10_000
_WORD_TAIL = 40  # The tokenizer is quadratic in a word's length, and only the end matters here.

_UNSPACED_STOPS = "。！？"
_WORD = re.compile(rf"\S(?:(?<![{_UNSPACED_STOPS}])\S){{0,{MAX_SENTENCE_CHARACTERS - 3}}}[」』）]?")
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n|\r[^\S\r]*\r")
_ENDING = re.compile(r"(?P<stop>[.!?…؟۔।。！？])(?P<closers>(?:[\"'’”»)\]*_」』）]|\[\^?\d+\]|</\w+>)*)$")
_OPENERS = "\"'‘“«([*_"
_LABEL = re.compile(
    r"(?:(?:section|article|chapter|clause|part|step|rule|item|figure|table|appendix|§) ?)?"
    r"\(?(?:\d{1,3}(?:\.\d+)*|[ivx]+|[a-z])\)?\.",
    re.IGNORECASE,
)
_NEVER_LAST = re.compile(
    r"e\.g|i\.e|cf|vs?|viz|approx|incl|excl|esp|mrs?|dr|prof|messrs|mt|st|capt|lt|sgt|hon"
    r"|(?-i:Ms|Gen|Gov|Sen|Rep|Rev|Col)",
    re.IGNORECASE,
)
_ABBREVIATION = re.compile(
    r"(?:[a-z]{1,2}\.)+[a-z]|[a-z]|nos?|figs?|secs?|sect|art|eqs?|pp|vols?|ch|chap|para|ref|tab|max|min|ca|al"
    r"|etc|ext|tel|est|dept|govt|inc|ltd|corp|co|jr|sr|ave|rd|blvd|hrs?|mins|oz|lbs?|ft|sq|resp|misc|avg|ed"
    r"|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|mon|tues?|wed|thur?s?|fri|sat|sun",
    re.IGNORECASE,
)
_TIME_OF_DAY = re.compile(r"\d*[ap]\.m", re.IGNORECASE)
_AFTER_A_TIME = re.compile(r"\w+day\b|[A-Z]{2,4}\b|Eastern|Central|Mountain|Pacific")


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Where each sentence starts and ends. The spans hold all of `text` but white space, in order.

    A blank line ends a sentence and a single line break does not. A sentence longer than
    `MAX_SENTENCE_CHARACTERS` comes in pieces.
    """
    spans = []
    for paragraph in _paragraphs(text):
        words = [nfc(word[0]) for word in paragraph]
        for first, after in _sentences(words):
            spans += [(paragraph[a].start(), paragraph[b - 1].end()) for a, b in _pieces(words, first, after)]
    return spans


@cache
def _english() -> Any:
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    return nlp


def _paragraphs(text: str) -> Iterator[list[re.Match[str]]]:
    start = 0
    for end in [*(blank.start() for blank in _BLANK_LINE.finditer(text)), len(text)]:
        if words := list(_WORD.finditer(text, start, end)):
            yield words
        start = end


def _sentences(words: list[str]) -> Iterator[tuple[int, int]]:
    tails = [word[-_WORD_TAIL:] for word in words]
    endings = {i: ending for i, tail in enumerate(tails[:-1]) if (ending := _ENDING.search(tail))}
    proposed = set(_proposed_last_words(tails)) if endings else set()
    first = 0
    for i, ending in endings.items():
        if not _is_label(words, first, i) and _is_boundary(ending, words[i + 1], i in proposed):
            yield first, i + 1
            first = i + 1
    yield first, len(words)


def _proposed_last_words(words: list[str]) -> Iterator[int]:
    """The position of each word that holds the closing stop of one of spaCy's sentences."""
    nlp = _english()
    stops = nlp.get_pipe("sentencizer").punct_chars
    for offset in range(0, len(words), _WORDS_PER_CALL):
        batch = words[offset : offset + _WORDS_PER_CALL]
        word_ends = list(accumulate(len(word) + 1 for word in batch))
        for sentence in nlp(" ".join(batch)).sents:
            if stop := next((token for token in sentence if token.text in stops), None):
                yield offset + bisect_right(word_ends, stop.idx)


def _is_label(words: list[str], first: int, last: int) -> bool:
    """A list number or "Section 3." belongs to the sentence that follows it."""
    if last - first <= 1 and _LABEL.fullmatch(" ".join(words[first : last + 1]).strip("*_")):
        return True
    return last > first and words[last] == "1." and words[last - 1].endswith(":")


def _is_boundary(ending: re.Match[str], following: str, proposed: bool) -> bool:
    word = ending.string[: ending.start()].lstrip(_OPENERS)
    opening = following.lstrip(_OPENERS)
    if ending["stop"] in _UNSPACED_STOPS:
        return True
    if ending["stop"] != "." or word.endswith("."):
        return (proposed and not opening[:1].islower()) or _opens_sentence(opening)
    if not word:
        return opening[:1].isupper()  # Spaced dots: ". . ."
    if _NEVER_LAST.fullmatch(word):
        return False
    if _TIME_OF_DAY.fullmatch(word):
        return opening[:1].isupper() and not _AFTER_A_TIME.match(opening)
    if _ABBREVIATION.fullmatch(word):
        is_capital = following[:1].isupper() and not re.match(r".\.?\d", following)
        return (proposed and is_capital and word.islower()) or _opens_sentence(opening)
    if ending["closers"] and opening[:1].islower():
        return False
    return proposed or (_opens_sentence(opening) if word.istitle() else opening[:1].isupper())


def _opens_sentence(word: str) -> bool:
    """A capitalised function word, such as "The" or "It", is no part of a name."""
    return word.istitle() and word.rstrip(",").lower() in _english().Defaults.stop_words


def _pieces(words: list[str], first: int, after: int) -> Iterator[tuple[int, int]]:
    """Cut an overlong sentence after a semicolon if there is one, else a comma, else any word."""
    while first < after:
        end, length = first + 1, len(words[first])
        while end < after and (length := length + 1 + len(words[end])) <= MAX_SENTENCE_CHARACTERS:
            end += 1
        if end < after:
            cuts = range(end, first + (end - first) // 3, -1)
            end = next((cut for mark in ";," for cut in cuts if words[cut - 1].endswith(mark)), end)
        yield first, end
        first = end
