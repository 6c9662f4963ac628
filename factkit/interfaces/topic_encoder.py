from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from factkit.registry import REGISTRIES, Component


class TopicEncoder(Component, ABC):
    """A model of K topics over V words. It is fitted before training, and stays fixed."""

    registry = REGISTRIES["topics"]

    @abstractmethod
    def fit(self, texts: Sequence[str], seed: int) -> None:
        """Learn from the training text, one document an item: a sentence, or several joined."""

    @abstractmethod
    def transform(self, texts: Sequence[str]) -> np.ndarray:
        """Topic mixtures [n, K]. Each row sums to 1, even for empty text, and depends on its text alone."""

    @abstractmethod
    def topic_words(self) -> np.ndarray:
        """The topic-word matrix [K, V]."""

    def words(self) -> Sequence[str] | None:
        """The V words, if reports should show each topic's best ones."""
        return None

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write the fitted model as JSON, text or safetensors."""

    @abstractmethod
    def load(self, folder: Path) -> None:
        """Read what `save` wrote."""
