"""Warning of claims in a language that the models were not trained on."""

import logging
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

log = logging.getLogger(__name__)
_FEWEST_WORDS = 2
_UNLIKELY = 0.01
# Loading the identifier takes a second, which most English claims can be spared.
_ENGLISH = re.compile(r"\b(the|and|with|that|have|from|were|which|they|this)\b", re.IGNORECASE)


class LanguageWatch:
    """`expected` is a code such as `en`, or None for models of many languages. It warns once a language."""

    def __init__(self, expected: str | None) -> None:
        self.expected = expected
        self._seen = {expected}

    def check(self, texts: Sequence[str]) -> None:
        for text in texts if self.expected else ():
            if (language := self._language_of(text)) not in self._seen:
                self._seen.add(language)
                log.warning(
                    "%.60r seems to be in another language (%s) than the models' (%s), so its verdict is "
                    "unreliable; use --model multilingual",
                    *(text, language, self.expected),
                )

    def _language_of(self, text: str) -> str | None:
        """The expected one, unless it is clearly another."""
        # Names belong to no language, so the words between them must look foreign too.
        unnamed = " ".join(word for word in text.split() if not word[0].isupper())
        is_too_short = len(unnamed.split()) < _FEWEST_WORDS and unnamed.isascii()
        if is_too_short or (self.expected == "en" and _ENGLISH.search(text)):
            return self.expected
        ranking = _identifier().rank(text)
        is_unlikely = dict(ranking).get(self.expected, 1) < _UNLIKELY
        return (
            ranking[0][0]
            if is_unlikely and _identifier().classify(unnamed)[0] != self.expected
            else self.expected
        )


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
