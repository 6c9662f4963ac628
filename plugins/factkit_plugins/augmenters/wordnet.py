"""UniMelb's synonym fuzzing (section 2.1)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product
from math import prod
from random import Random
from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from factkit import Augmenter
from factkit.data import Example
from factkit_plugins.augmenters.contextual import ContextualSynonyms
from factkit_plugins.augmenters.grammar import substitute
from factkit_plugins.augmenters.rules import RuledSynonyms
from factkit_plugins.augmenters.swaps import Passage, Swap, words_of

Edit = dict[int, Swap]
"""A swap in one sentence, or the same swap in several, by their places in the example."""


class WordNetAugmenter(Augmenter):
    """Copies of an example with words swapped for WordNet synonyms.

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
        words: How many words of a sentence one copy may change: "one", as in the paper, or "any".
    """

    def __init__(
        self,
        variants: PositiveInt = 20,
        spacy: str | None = None,
        strict: bool = True,
        choices: Literal["together", "apart"] = "together",
        language_model: Annotated[str, Field(min_length=1)] | None = None,
        confidence: Annotated[float, Field(gt=0, lt=1)] = 0.8,
        words: Literal["one", "any"] = "one",
    ) -> None:
        self.variants = variants
        self.slots = _one_slot if words == "one" else _slot_for_each_word
        self.choice_edits = _together if choices == "together" else _apart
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
        swaps = self.source.swaps(Passage(texts, tuple(item.title for item in evidence)))
        groups = self.choice_edits(example.choices, swaps[:count])
        groups += [[{place: swap} for swap in swaps[place]] for place in range(count, len(texts))]
        slots = [[{}, *slot] for group in groups for slot in self.slots(group)]

        for number, picks in enumerate(_combinations(list(map(len, slots)), self.variants, rng), 1):
            edited = _edited(texts, [slot[pick] for slot, pick in zip(slots, picks, strict=True)])
            claim, *rest = edited[count:]
            reworded = tuple(replace(item, text=text) for item, text in zip(evidence, rest, strict=True))
            yield replace(
                example,
                id=f"{example.id}#wordnet{number}",
                claim=claim,
                evidence=reworded or example.evidence,
                choices=edited[:count],
            )


def _together(choices: tuple[str, ...], each: Sequence[list[Swap]]) -> list[list[Edit]]:
    """Swaps that every choice allows. The words in which choices differ decide the answer, and stay."""
    by_words = [{(swap.word.text, swap.new): swap for swap in swaps} for swaps in each]
    shared = sorted(set(by_words[0]).intersection(*by_words[1:])) if each else []
    return [[dict(enumerate(found[words] for found in by_words)) for words in shared]]


def _apart(choices: tuple[str, ...], each: Sequence[list[Swap]]) -> list[list[Edit]]:
    """Choices must stay different: none gets another's word, nor do two different words become one."""
    present = set(words_of(" ".join(choices)))
    groups = []
    for place, swaps in enumerate(each):
        others = [swap for found in each if found is not swaps for swap in found]
        groups.append(
            [
                {place: swap}
                for swap in swaps
                if swap.new not in present
                and all(other.word.text == swap.word.text for other in others if other.new == swap.new)
            ]
        )
    return groups


def _one_slot(edits: list[Edit]) -> list[list[Edit]]:
    """A slot holds edits that exclude each other."""
    return [edits]


def _slot_for_each_word(edits: list[Edit]) -> list[list[Edit]]:
    """A synonym of two words goes to the first, so that no sentence gets it twice."""
    slots: dict[str, list[Edit]] = {}
    taken = set()
    for edit in edits:
        swap = next(iter(edit.values()))
        if swap.new not in taken:
            taken.add(swap.new)
            slots.setdefault(swap.word.text, []).append(edit)
    return list(slots.values())


def _edited(texts: Sequence[str], edits: list[Edit]) -> tuple[str, ...]:
    edited = list(texts)
    swaps = [item for edit in edits for item in edit.items()]
    for place, swap in sorted(swaps, key=lambda item: -item[1].word.start):  # So that offsets stay true.
        edited[place] = substitute(edited[place], swap.word, swap.new)
    return tuple(edited)


def _combinations(sizes: list[int], count: int, rng: Random) -> list[tuple[int, ...]]:
    """Up to `count` different ways to pick one index below each size. All zeros, the original, is not one."""
    if prod(sizes) - 1 <= count:
        return list(islice(product(*map(range, sizes)), 1, None))
    found: dict[tuple[int, ...], None] = {}
    while len(found) < count:
        if any(picks := tuple(rng.randrange(size) for size in sizes)):
            found[picks] = None
    return list(found)
