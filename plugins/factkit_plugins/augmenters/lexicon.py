"""What WordNet says of a word: its part of speech, its sense in a context, and its synonyms there."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from operator import itemgetter
from typing import Any

from factkit import FactkitError
from factkit_plugins.augmenters.word_lists import reviewed_synonyms, word_list

NOUN, VERB, ADJECTIVE, ADVERB = PARTS_OF_SPEECH = "n", "v", "a", "r"

# Uses are counted in WordNet's sense-tagged corpus; the fractions are shares of a word's uses.
_CLEAR_PART_OF_SPEECH = 0.9
_CLEAR_SENSE = 0.7
_LIKELY_SENSE = 0.4  # enough for a reviewed synonym, which reads well in the word's common senses
_USUAL_SENSE_OF_SYNONYM = 0.6
_COMMON_SYNONYM = 3  # uses; rarer ones tend to be archaic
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
def total_uses(lemma: str, pos: str) -> float:
    return sum(map(_uses, _entries(lemma, pos)))


@cache
def lemma_of(word: str, pos: str) -> str | None:
    """The dictionary form of `word` as that part of speech, if it has one."""
    return _wordnet().morphy(word, pos)


@cache
def clear_part_of_speech(word: str) -> str | None:
    """The part of speech that `word` nearly always has, if there is one."""
    uses = {pos: total_uses(lemma, pos) for pos in PARTS_OF_SPEECH if (lemma := lemma_of(word, pos))}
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


def sense_shares(lemma: str, pos: str, context: frozenset[str]) -> list[tuple[float, Any]]:
    """Lesk's method with a prior: each clue found in the context multiplies a sense's count."""
    senses = _senses(lemma, pos)
    weights = [sense.uses * _ODDS_PER_CLUE ** len(sense.clues & context) for sense in senses]
    return [(weight / sum(weights), sense.synset) for weight, sense in zip(weights, senses, strict=True)]


def all_synonyms(lemma: str, pos: str, context: frozenset[str]) -> list[str]:
    """Every inoffensive synonym in the likeliest sense, as in the paper."""
    shares = sense_shares(lemma, pos, context)
    return list(_inoffensive(max(shares, key=itemgetter(0))[1], lemma)) if shares else []


def natural_synonyms(lemma: str, pos: str, context: frozenset[str]) -> list[str]:
    """Synonyms that read well in the sense that `context` points to; none if the sense stays in doubt."""
    support: dict[str, float] = defaultdict(float)
    for share, synset in sense_shares(lemma, pos, context):
        for name in _natural(synset, lemma, pos):
            support[name] += share
    needed = _LIKELY_SENSE if (lemma, pos) in reviewed_synonyms() else _CLEAR_SENSE
    return [name for name, share in support.items() if share >= needed]


@cache
def close_words(synset: Any, lemma: str, pos: str) -> tuple[tuple[str, Any], ...]:
    """The synonyms of `lemma` in this sense and the words of neighbouring senses, each with its own sense."""
    if not _is_replaceable(synset, lemma):
        return ()
    senses = [synset, *synset.similar_tos(), *synset.verb_groups()]
    if pos == ADJECTIVE:
        senses += synset.also_sees()
    if pos == VERB:  # A wider or narrower noun is another thing: "meat" and "pork".
        senses += [*synset.hypernyms(), *synset.hyponyms()]
    return tuple(
        (name, sense)
        for sense in senses
        if not _is_off_limits(sense)
        for name in sense.lemma_names()
        if name != lemma and _is_ordinary(name)
    )


def _is_replaceable(synset: Any, lemma: str) -> bool:
    # A lemma is missing from its synset's names if WordNet capitalises it there, as a name.
    return lemma in synset.lemma_names() and _is_ordinary(lemma) and not _is_off_limits(synset)


@cache
def _inoffensive(synset: Any, lemma: str) -> dict[str, Any]:
    """The entries of `synset` that may replace `lemma`, by name."""
    if not _is_replaceable(synset, lemma):
        return {}
    entries = {entry.name(): entry for entry in synset.lemmas()}
    return {name: entry for name, entry in entries.items() if name != lemma and _is_ordinary(name)}


@cache
def _natural(synset: Any, lemma: str, pos: str) -> list[str]:
    entries = _inoffensive(synset, lemma)
    if (lemma, pos) in reviewed_synonyms():
        return [name for name in entries if name in reviewed_synonyms()[lemma, pos]]
    frames = {frame for entry in synset.lemmas() if entry.name() == lemma for frame in entry.frame_ids()}
    return [
        name
        for name, entry in entries.items()
        if _uses(entry) >= max(_COMMON_SYNONYM, _USUAL_SENSE_OF_SYNONYM * total_uses(name, pos))
        and frames <= set(entry.frame_ids())  # a verb must take every complement that the original does
    ]


def _is_ordinary(word: str) -> bool:
    listed = word in word_list("fixed") or word in word_list("offensive")
    return not listed and re.fullmatch("[a-z]{3,}", word) is not None


def _is_off_limits(synset: Any) -> bool:
    """Numbers, units, and senses that are rude or out of date."""
    usages = {name for domain in synset.usage_domains() for name in domain.lemma_names()}
    return (
        synset.lexname() == "noun.quantity"
        or any(name[0].isdigit() for name in synset.lemma_names())
        or not usages.isdisjoint(_MARKED_USAGE)
    )
