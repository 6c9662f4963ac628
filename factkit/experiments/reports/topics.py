"""The top words of a run's topics, and where they occur in a text."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from safetensors import SafetensorError

from factkit.data import Evidence, nfc
from factkit.errors import FactkitError
from factkit.inference.run_folder import RunFolder
from factkit.interfaces.topic_encoder import TopicEncoder
from factkit.modeling.explanation import leading_topics, top_words

_TOP_WORDS = 50  # The page lists ten, but ten would leave most claims unmarked.


@dataclass(frozen=True)
class Topics:
    top_words: list[list[str]] = field(default_factory=list)
    problem: str | None = None
    """Why there are no words to show."""
    encoder: TopicEncoder | None = None

    def leading(self, text: str, title: str = "") -> list[dict[str, Any]]:
        """The text's leading topics, as `predict --explain` gives them."""
        if self.encoder is None:
            return []
        return leading_topics(self.encoder.transform([Evidence(text, title).passage])[0], self.top_words)

    def split(self, text: str) -> list[str]:
        """The text in pieces, of which every second is a top word."""
        return self._pattern.split(nfc(text)) if any(self.top_words) else [text]

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        # Longest first, because a topic's terms may be phrases that begin with another term.
        words = sorted({nfc(word) for topic in self.top_words for word in topic}, key=len, reverse=True)
        return re.compile(rf"(?<!\w)({'|'.join(map(re.escape, words))})(?!\w)", re.IGNORECASE)


def read_topics(folder: RunFolder, spec: dict[str, Any] | None) -> Topics | None:
    """The rest of the page does not depend on the topic model, so a failure here is only reported."""
    if spec is None:
        return None
    try:
        folder.require_plugins("topics")
        encoder = TopicEncoder.create(spec)
        encoder.load(folder.topics)
    except (FactkitError, OSError, KeyError, ValueError, SafetensorError) as error:
        return Topics(problem=str(error))
    if encoder.words() is None:
        return Topics(problem=f"the topic encoder '{spec['type']}' does not name its words")
    return Topics(top_words(encoder, _TOP_WORDS), encoder=encoder)
