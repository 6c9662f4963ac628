"""UniMelb's synonym fuzzing (section 2.1)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, product
from math import prod
from random import Random
from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from factkit import Augmenter
from factkit.data import Example
from factkit_plugins.augmenters.contextual import ContextualSynonyms
from factkit_plugins.augmenters.grammar import substitute
from factkit_plugins.augmenters.rules import RuledSynonyms
from factkit_plugins.augmenters.swaps import Passage, words_of

Rewordings = dict[tuple[str, str], str]
"""Of one sentence, by the word that leaves and the word that comes."""
Slot = list[tuple[str, ...]]
"""The wordings of one sentence, or of several that change together. The original is first."""


class WordNetAugmenter(Augmenter):
    """Copies of an example with at most one word of each sentence swapped for a WordNet synonym.

    Args:
        variants: The most copies of one example.
        spacy: A spaCy pipeline's name or folder, to tag parts of speech. Without one, only words whose
            part of speech is clear from WordNet are swapped.
        strict: Keep to common synonyms and clear senses. If false, any synonym of the likeliest sense will
            do, as in the paper: many more variants, many of them odd.
        choices: "together" gives all choices the same swap. "apart" rewords each alone, as in the paper.
        language_model: A masked language model, such as FacebookAI/roberta-base, to check that each swap
            fits its sentence. It needs a spaCy pipeline with word vectors.
        confidence: With a language model, the least estimated chance that a swap reads well.
    """

    def __init__(
        self,
        variants: PositiveInt = 20,
        spacy: str | None = None,
        strict: bool = True,
        choices: Literal["together", "apart"] = "together",
        language_model: Annotated[str, Field(min_length=1)] | None = None,
        confidence: Annotated[float, Field(gt=0, lt=1)] = 0.85,
    ) -> None:
        self.variants = variants
        self.choice_slots = _together if choices == "together" else _apart
        self.source: RuledSynonyms | ContextualSynonyms
        if language_model is None:
            self.source = RuledSynonyms(spacy, strict)
        elif spacy is None:
            raise ValueError(
                "language_model needs spacy, a pipeline with word vectors such as en_core_web_lg"
            )
        elif not strict:
            raise ValueError("language_model is always strict; for more swaps, lower confidence")
        else:
            self.source = ContextualSynonyms(language_model, spacy, confidence)

    def augment(self, example: Example, rng: Random) -> Iterator[Example]:
        evidence, count = example.evidence or (), len(example.choices)
        texts = (*example.choices, example.claim, *(item.text for item in evidence))
        rewordings = self.rewordings(Passage(texts, tuple(item.title for item in evidence)))
        slots = self.choice_slots(example.choices, rewordings[:count])
        for text, found in zip(texts[count:], rewordings[count:], strict=True):
            slots.append([(wording,) for wording in (text, *found.values())])

        for number, picks in enumerate(_combinations(list(map(len, slots)), self.variants, rng), 1):
            picked = tuple(chain.from_iterable(slot[pick] for slot, pick in zip(slots, picks, strict=True)))
            choices, (claim, *rest) = picked[:count], picked[count:]
            reworded = tuple(replace(item, text=text) for item, text in zip(evidence, rest, strict=True))
            yield replace(
                example,
                id=f"{example.id}#wordnet{number}",
                claim=claim,
                evidence=reworded or example.evidence,
                choices=choices,
            )

    def rewordings(self, passage: Passage) -> list[Rewordings]:
        """For each of its sentences."""
        return [
            {(swap.word.text, swap.new): substitute(sentence, swap.word, swap.new) for swap in swaps}
            for sentence, swaps in zip(passage.sentences, self.source.swaps(passage), strict=True)
        ]


def _together(choices: tuple[str, ...], each: Sequence[Rewordings]) -> list[Slot]:
    """Swaps that every choice allows. The words in which choices differ decide the answer, and stay."""
    shared = sorted(set(each[0]).intersection(*each[1:])) if each else []
    return [[choices, *(tuple(rewordings[swap] for rewordings in each) for swap in shared)]]


def _apart(choices: tuple[str, ...], each: Sequence[Rewordings]) -> list[Slot]:
    """Choices must stay different: none gets another's word, nor do two different words become one."""
    present = set(words_of(" ".join(choices)))
    slots = []
    for choice, rewordings in zip(choices, each, strict=True):
        others = [swap for found in each if found is not rewordings for swap in found]
        kept = (
            wording
            for (old, new), wording in rewordings.items()
            if new not in present and all(word == old for word, its_new in others if its_new == new)
        )
        slots.append([(wording,) for wording in (choice, *kept)])
    return slots


def _combinations(sizes: list[int], count: int, rng: Random) -> list[tuple[int, ...]]:
    """Up to `count` different ways to pick one index below each size. All zeros, the original, is not one."""
    if prod(sizes) - 1 <= count:
        return list(islice(product(*map(range, sizes)), 1, None))
    found: dict[tuple[int, ...], None] = {}
    while len(found) < count:
        if any(picks := tuple(rng.randrange(size) for size in sizes)):
            found[picks] = None
    return list(found)
