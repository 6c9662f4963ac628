"""Texts as words and tf-idf vectors. There is no stop list, since it would hide "not"."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer

from factkit.data import nfc

_WORD = re.compile(r"\w+?(?=n't\b)|n't\b|\w+")


def words(text: str) -> list[str]:
    """Lower-cased, with "n't" apart. A text without a word stands for itself, so no vocabulary is empty."""
    return _WORD.findall(nfc(text).casefold().replace("’", "'")) or [text.strip()]


def words_and_pairs(text: str) -> list[str]:
    single = words(text)
    return single + [" ".join(pair) for pair in pairwise(single)]


def vectors(texts: Sequence[str]) -> Any:
    """Sparse rows of length 1, so that their products are cosines."""
    return TfidfVectorizer(analyzer=words).fit_transform(texts)
