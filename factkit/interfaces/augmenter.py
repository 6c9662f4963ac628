from abc import ABC, abstractmethod
from collections.abc import Iterable
from random import Random

from factkit.data import Example
from factkit.registry import REGISTRIES, Component


class Augmenter(Component, ABC):
    """Makes more training examples. It never sees dev or test data."""

    registry = REGISTRIES["augmenter"]

    @abstractmethod
    def augment(self, example: Example, rng: Random) -> Iterable[Example]:
        """New examples, without the original. All randomness must come from `rng`."""
