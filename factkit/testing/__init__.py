"""One check for each kind of component. Each raises an AssertionError that says what is wrong.

A check takes a name, a config object such as `{"type": "lda", "num_topics": 4}`, or a new instance.
The checks load on first use, so that only those of encoders and aggregators import torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from factkit.testing.aggregator import check_aggregator as check_aggregator
    from factkit.testing.augmenter import check_augmenter as check_augmenter
    from factkit.testing.encoder import check_encoder as check_encoder
    from factkit.testing.reader import check_reader as check_reader
    from factkit.testing.retriever import check_retriever as check_retriever
    from factkit.testing.topic_encoder import check_topic_encoder as check_topic_encoder

__all__ = [
    "check_aggregator",
    "check_augmenter",
    "check_encoder",
    "check_reader",
    "check_retriever",
    "check_topic_encoder",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'factkit.testing' has no attribute {name!r}")
    return getattr(import_module(f"factkit.testing.{name.removeprefix('check_')}"), name)


def __dir__() -> list[str]:
    return __all__
