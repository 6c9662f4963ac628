"""Warning of claims in a language that the models were not trained on."""

import logging
from collections.abc import Sequence
from functools import cache
from typing import Any

log = logging.getLogger(__name__)
_FEWEST_WORDS = 4
_SURE = 0.99


class LanguageWatch:
    """`expected` is a code such as `en`, or None for models of many languages. It warns once a language."""

    def __init__(self, expected: str | None) -> None:
        self.expected = expected
        self._seen = {expected}

    def check(self, texts: Sequence[str]) -> None:
        for text in texts if self.expected else ():
            # Names belong to no language, and a few words are too few to tell.
            words = [word for n, word in enumerate(text.split()) if not n or not word[0].isupper()]
            if len(words) < _FEWEST_WORDS and text.isascii():
                continue
            language, probability = _identifier().classify(" ".join(words))
            if probability >= _SURE and language not in self._seen:
                self._seen.add(language)
                log.warning(
                    "%.60r seems to be in another language (%s) than the models' (%s), so its verdict is "
                    "unreliable; use --model multilingual",
                    *(text, language, self.expected),
                )


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_pickled_model(MODEL_FILE, norm_probs=True)
