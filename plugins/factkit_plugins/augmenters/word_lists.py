"""The word lists beside this file: entries separated by white space, comments after `#`."""

import re
from functools import cache
from importlib.resources import files


@cache
def word_list(name: str) -> frozenset[str]:
    text = files("factkit_plugins.augmenters").joinpath(f"{name}.txt").read_text(encoding="utf-8")
    return frozenset(word for line in text.splitlines() for word in line.partition("#")[0].split())


@cache
def reviewed_synonyms() -> dict[tuple[str, str], list[str]]:
    """By lemma and part of speech, which of WordNet's synonyms read well. Often none does."""
    reviewed = {}
    for entry in word_list("reviewed"):
        lemma, pos, *synonyms = re.split("[/>,]", entry)
        reviewed[lemma, pos] = synonyms
    return reviewed
