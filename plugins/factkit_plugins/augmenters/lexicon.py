"""What WordNet says of a word: its part of speech, its sense in a context, and its synonyms there."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

from factkit import FactkitError
from factkit_plugins.augmenters.word_lists import word_list

NOUN, VERB, ADJECTIVE, ADVERB = PARTS_OF_SPEECH = "n", "v", "a", "r"

# Shares of a word's uses in WordNet's sense-tagged corpus.
_CLEAR_PART_OF_SPEECH = 0.9
_CLEAR_SENSE = 0.5
_USUAL_SENSE_OF_SYNONYM = 0.4
_UNSEEN_USES = 0.5  # credited to every sense, as the corpus is small
_ODDS_PER_CLUE = 3.0

_MARKED_USAGE = {"archaism", "disparagement", "ethnic_slur", "obscenity", "slang", "trade_name"}


@dataclass(frozen=True)
class Sense:
    uses: float
    clues: frozenset[str]
    """The words that WordNet uses around this sense."""
    synset: Any


@cache
def _wordnet() -> Any:
    from nltk.corpus import wordnet

    try:
        wordnet.ensure_loaded()
    except LookupError:
        raise FactkitError(
            "the wordnet augmenter needs WordNet; get it with: python -m nltk.downloader wordnet"
        ) from None
    return wordnet


@cache
def _tagged_uses() -> dict[str, int]:
    """Counts by sense key. `Lemma.count` would search the zipped file anew for each."""
    with _wordnet().open("cntlist.rev") as file:
        return {_plain(key): int(count) for key, _, count in map(str.split, file.read().splitlines())}


def _plain(key: str) -> str:
    return re.sub(r"\(\w+\)", "", key)  # only the counts mark an adjective's position, as in "afraid(p)"


def _uses(entry: Any) -> float:
    return _tagged_uses().get(entry.key(), 0) + _UNSEEN_USES


@cache
def _entries(lemma: str, pos: str) -> list[Any]:
    return _wordnet().lemmas(lemma, pos)


@cache
def _total_uses(lemma: str, pos: str) -> float:
    return sum(map(_uses, _entries(lemma, pos)))


@cache
def lemma_of(word: str, pos: str) -> str | None:
    """The dictionary form of `word` as that part of speech, if it has one."""
    return _wordnet().morphy(word, pos)


@cache
def clear_part_of_speech(word: str) -> str | None:
    """The part of speech that `word` nearly always has, if there is one."""
    uses = {pos: _total_uses(lemma, pos) for pos in PARTS_OF_SPEECH if (lemma := lemma_of(word, pos))}
    total = sum(uses.values())
    return next((pos for pos in uses if uses[pos] >= _CLEAR_PART_OF_SPEECH * total), None)


@cache
def is_phrase(*words: str) -> bool:
    """Whether WordNet lists the words as a unit, such as "high schools" or "gave up"."""
    first, *middle, last = words
    spellings = {
        "_".join(words),
        "_".join((first, *middle, lemma_of(last, NOUN) or last)),
        "_".join((lemma_of(first, VERB) or first, *middle, last)),
    }
    return any(lemma_of.__wrapped__(phrase, pos) for phrase in spellings for pos in PARTS_OF_SPEECH)


def content_words(texts: Iterable[str]) -> frozenset[str]:
    words = set(re.findall(r"[a-z]{3,}", " ".join(texts).lower())) - word_list("fixed")
    return frozenset(lemma_of(word, NOUN) or lemma_of(word, VERB) or word for word in words)


@cache
def _senses(lemma: str, pos: str) -> list[Sense]:
    senses = []
    for entry in _entries(lemma, pos):
        synset = entry.synset()
        texts = [synset.definition(), *synset.examples()]
        for related in (synset, *synset.hypernyms(), *synset.topic_domains()):
            texts += related.lemma_names()
        senses.append(Sense(_uses(entry), content_words(texts) - content_words([lemma]), synset))
    return senses


def synonyms(lemma: str, pos: str, context: frozenset[str]) -> tuple[str, ...]:
    """Synonyms in the sense that `context` points to; none if the sense stays in doubt.

    This is Lesk's method with a prior: each clue found in the context multiplies a sense's count.
    """
    senses = _senses(lemma, pos)
    weights = [sense.uses * _ODDS_PER_CLUE ** len(sense.clues & context) for sense in senses]
    for sense, weight in zip(senses, weights, strict=True):
        if weight > _CLEAR_SENSE * sum(weights):
            return _synonyms_in(sense.synset, lemma, pos)
    return ()


@cache
def _synonyms_in(synset: Any, lemma: str, pos: str) -> tuple[str, ...]:
    entries = {entry.name(): entry for entry in synset.lemmas()}
    if lemma not in entries or _is_off_limits(synset):  # a capitalised entry is a name
        return ()
    return tuple(
        name
        for name, entry in entries.items()
        if name != lemma
        and re.fullmatch("[a-z]{3,}", name)
        and _is_allowed(lemma, name)
        and _uses(entry) > 1
        and _uses(entry) >= _USUAL_SENSE_OF_SYNONYM * _total_uses(name, pos)
        # A verb must fit wherever the original does: "allow him to go" is not "let him to go".
        and set(entries[lemma].frame_ids()) <= set(entry.frame_ids())
    )


def _is_off_limits(synset: Any) -> bool:
    """Numbers, units, and senses that are rude or out of date."""
    usages = {name for domain in synset.usage_domains() for name in domain.lemma_names()}
    return (
        synset.lexname() == "noun.quantity"
        or any(name[0].isdigit() for name in synset.lemma_names())
        or not usages.isdisjoint(_MARKED_USAGE)
    )


def _is_allowed(lemma: str, synonym: str) -> bool:
    misfits = word_list("misfits")
    return not (
        any(word in word_list(name) for word in (lemma, synonym) for name in ("fixed", "offensive"))
        or {f"{lemma}>{synonym}", f"{lemma}>*", f"*>{synonym}"} & misfits
    )
