"""UniMelb's synonym fuzzing (section 2.1)."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice, product
from math import prod
from random import Random

from pydantic import PositiveInt

from factkit import Augmenter
from factkit.data import Example
from factkit_plugins.augmenters import grammar, lexicon
from factkit_plugins.augmenters.tagging import SpacyTagger, Word, WordNetTagger
from factkit_plugins.augmenters.word_lists import word_list

_CAPITALISED_INSIDE_SENTENCE = re.compile(r"(?<=[\w,] )[A-Z][a-z]+")


class WordNetAugmenter(Augmenter):
    """Copies of an example with at most one word of each sentence swapped for a WordNet synonym.

    Args:
        variants: The most copies of one example.
        spacy: A spaCy pipeline's name or folder, to tag parts of speech. Without one, only words whose
            part of speech is clear from WordNet are swapped.
        strict: Keep to common synonyms and clear senses. If false, any synonym of the likeliest sense will
            do, as in the paper: many more variants, many of them odd.
    """

    def __init__(self, variants: PositiveInt = 20, spacy: str | None = None, strict: bool = True) -> None:
        self.variants = variants
        self.tagger = WordNetTagger() if spacy is None else SpacyTagger(spacy)
        self.synonyms = lexicon.natural_synonyms if strict else lexicon.all_synonyms
        self._free_words = lru_cache(maxsize=50_000)(self._find_free_words)

    def augment(self, example: Example, rng: Random) -> Iterator[Example]:
        evidence = example.evidence or ()
        sentences = [example.claim, *(item.text for item in evidence)]
        texts = [*sentences, *example.choices]
        context = lexicon.content_words([*texts, *(item.title for item in evidence)])
        names = {name.lower() for text in texts for name in _CAPITALISED_INSIDE_SENTENCE.findall(text)}

        wordings = [[text, *self._swaps(text, context, names).values()] for text in sentences]
        choice_wordings = [example.choices, *self._shared_swaps(example.choices, context, names)]
        sizes = [len(choice_wordings), *map(len, wordings)]
        for number, (choice_pick, *picks) in enumerate(_combinations(sizes, self.variants, rng), 1):
            claim, *rest = (options[pick] for options, pick in zip(wordings, picks, strict=True))
            reworded = tuple(replace(item, text=text) for item, text in zip(evidence, rest, strict=True))
            yield replace(
                example,
                id=f"{example.id}#wordnet{number}",
                claim=claim,
                evidence=reworded or example.evidence,
                choices=choice_wordings[choice_pick],
            )

    def _find_free_words(self, sentence: str) -> list[tuple[Word, str]]:
        """The words that a synonym could replace, with their lemmas."""
        return [
            (word, lemmas[0])
            for word in self.tagger.words(sentence)
            if word.text not in word_list("fixed")
            and len(lemmas := grammar.lemmas(word.text, word.pos)) == 1
            and not grammar.is_bound(word, sentence)
        ]

    def _swaps(self, sentence: str, context: frozenset[str], names: set[str]) -> dict[tuple[str, str], str]:
        """Each rewording of a sentence, by the word that leaves and the word that comes."""
        words = re.findall(r"\w+", sentence.lower())
        swaps = {}
        for word, lemma in self._free_words(sentence):
            # A repeated word would end up under two names.
            if word.text in names or words.count(word.text) > 1:
                continue
            for synonym in self.synonyms(lemma, word.pos, context):
                new = grammar.inflect_like(word, lemma, synonym)
                if new and new not in words and synonym not in words:
                    swaps[word.text, new] = grammar.substitute(sentence, word, new)
        return swaps

    def _shared_swaps(
        self, choices: Sequence[str], context: frozenset[str], names: set[str]
    ) -> list[tuple[str, ...]]:
        """Swaps that every choice allows. The words in which choices differ decide the answer, and stay."""
        if not choices:
            return []
        each = [self._swaps(choice, context, names) for choice in choices]
        shared = sorted(set(each[0]).intersection(*each[1:]))
        return [tuple(swaps[key] for swaps in each) for key in shared]


def _combinations(sizes: list[int], count: int, rng: Random) -> list[tuple[int, ...]]:
    """Up to `count` different ways to pick one index below each size. All zeros, the original, is not one."""
    if prod(sizes) - 1 <= count:
        return list(islice(product(*map(range, sizes)), 1, None))
    found: dict[tuple[int, ...], None] = {}
    while len(found) < count:
        if any(picks := tuple(rng.randrange(size) for size in sizes)):
            found[picks] = None
    return list(found)
