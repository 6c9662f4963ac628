from collections.abc import Sequence

import numpy as np

from factkit.interfaces.topic_encoder import TopicEncoder
from factkit.testing import samples
from factkit.testing.common import Spec, calling, create, require, saved_and_moved


def check_topic_encoder(topics: TopicEncoder | Spec, texts: Sequence[str] = samples.TEXTS) -> None:
    """Check shapes, mixtures, batch independence, determinism, and save and load. It fits on `texts`."""
    model = _fitted(topics, texts)
    words = _topic_words(model)
    K = len(words)
    probes = [*texts[:: max(len(texts) // 8, 1)], "", samples.UNSEEN_TEXT]
    mixtures = _transform(model, probes, K)
    require(
        _close(mixtures, _transform(model, probes, K)),
        "two calls of transform on the same texts disagree; it must not be random",
    )
    require(
        _close(mixtures, np.concatenate([_transform(model, [text], K) for text in probes])),
        "a text's mixture depends on the other texts in its batch",
    )
    again = _fitted(topics, texts)
    require(
        _close(words, _topic_words(again)) and _close(mixtures, _transform(again, probes, K)),
        "two fits with the same seed disagree; all randomness must come from `seed`",
    )
    loaded: TopicEncoder = create(TopicEncoder, topics)
    with saved_and_moved(model.save) as folder, calling("load"):
        loaded.load(folder)
    require(
        _close(words, _topic_words(loaded)) and _close(mixtures, _transform(loaded, probes, K)),
        "the topics change after save and load; save all that fit learnt "
        "(safetensors needs `np.ascontiguousarray` for a transposed array)",
    )


def _fitted(topics: TopicEncoder | Spec, texts: Sequence[str]) -> TopicEncoder:
    model: TopicEncoder = create(TopicEncoder, topics)
    with calling("fit"):
        model.fit(list(texts), 13)
    return model


def _topic_words(model: TopicEncoder) -> np.ndarray:
    with calling("topic_words"):
        words = model.topic_words()
    _require_array(words, "topic_words")
    require(
        words.ndim == 2 and words.size,
        f"topic_words must have shape [topics, words], found {list(words.shape)}",
    )
    require(np.isfinite(words).all(), "there is NaN or infinity in topic_words")
    return words


def _transform(model: TopicEncoder, texts: list[str], K: int) -> np.ndarray:
    with calling("transform"):
        mixtures = model.transform(texts)
    _require_array(mixtures, "transform")
    require(
        mixtures.shape == (len(texts), K),
        f"transform must give shape [texts, rows of topic_words] = {[len(texts), K]}, "
        f"found {list(mixtures.shape)}",
    )
    for text, mixture in zip(texts, mixtures, strict=True):
        require(
            (mixture >= 0).all() and np.isclose(mixture.sum(), 1, atol=1e-4),
            f"each mixture must sum to 1, with no share below 0, even for empty text or unknown words; "
            f"that of {text!r:.40} sums to {mixture.sum():.4g} and its least share is {mixture.min():.4g}",
        )
    return mixtures


def _require_array(value: object, method: str) -> None:
    require(
        isinstance(value, np.ndarray), f"{method} must give a dense NumPy array, found {type(value).__name__}"
    )


def _close(first: np.ndarray, second: np.ndarray) -> bool:
    return first.shape == second.shape and np.allclose(first, second, rtol=1e-4, atol=1e-5)
