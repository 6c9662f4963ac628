import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveInt
from safetensors.numpy import load_file, save
from scipy.special import digamma

from factkit import FactkitError, TopicEncoder
from factkit.data import nfc
from factkit.files import read_json, write_json

_MAX_ITERATIONS = 100
_TOLERANCE = 1e-3


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]{2,}", nfc(text).lower())


def _exp_expected_log(dirichlet: np.ndarray) -> np.ndarray:
    return np.exp(digamma(dirichlet) - digamma(dirichlet.sum(-1, keepdims=True)))


@TopicEncoder.register("lda")
class Lda(TopicEncoder):
    """Latent Dirichlet allocation, fitted by gensim on the training sentences without their stop words.

    Args:
        num_topics: K.
        passes: Passes over the training text.
        min_count: Drop words that are in fewer sentences than this.
        max_share: Drop words that are in more than this share of the sentences.
        max_words: Keep at most this many words, the most frequent.
    """

    def __init__(
        self,
        num_topics: Annotated[int, Field(ge=2)] = 25,
        passes: PositiveInt = 5,
        min_count: PositiveInt = 2,
        max_share: Annotated[float, Field(gt=0, le=1)] = 0.5,
        max_words: PositiveInt = 30_000,
    ) -> None:
        self.num_topics = num_topics
        self.passes = passes
        self.min_count = min_count
        self.max_share = max_share
        self.max_words = max_words

    def fit(self, texts: Sequence[str], seed: int) -> None:
        from gensim.corpora import Dictionary
        from gensim.models import LdaModel
        from gensim.parsing.preprocessing import STOPWORDS

        documents = [[word for word in _words(text) if word not in STOPWORDS] for text in texts]
        dictionary = Dictionary(documents)
        dictionary.filter_extremes(self.min_count, self.max_share, self.max_words)
        if not dictionary:
            raise FactkitError(
                "lda: no word is left of the training text; lower min_count or raise max_share"
            )
        bags = [bag for document in documents if (bag := dictionary.doc2bow(document))]
        model = LdaModel(
            bags, self.num_topics, dictionary, passes=self.passes, random_state=seed, eval_every=None
        )
        self._set([dictionary[i] for i in range(len(dictionary))], model.alpha, model.state.get_lambda())

    def _set(self, vocabulary: list[str], alpha: np.ndarray, word_counts: np.ndarray) -> None:
        self.vocabulary = {word: position for position, word in enumerate(vocabulary)}
        self.alpha = alpha
        self.word_counts = np.ascontiguousarray(word_counts)  # lambda in Hoffman et al. (2010), [K, V]
        self._word_weights = _exp_expected_log(self.word_counts.astype(np.float64))

    def transform(self, texts: Sequence[str]) -> np.ndarray:
        return np.array([self._infer(text) for text in texts]).reshape(len(texts), self.num_topics)

    def _infer(self, text: str) -> np.ndarray:
        """Variational inference from a fixed start. gensim's starts at random, so two calls disagree."""
        bag = Counter(self.vocabulary[word] for word in _words(text) if word in self.vocabulary)
        weights, counts = self._word_weights[:, list(bag)], np.array(list(bag.values()))
        gamma = np.ones(self.num_topics)
        for _ in range(_MAX_ITERATIONS):
            theta = _exp_expected_log(gamma)
            previous, gamma = gamma, self.alpha + theta * (weights @ (counts / (theta @ weights + 1e-100)))
            if np.abs(gamma - previous).mean() < _TOLERANCE:
                break
        return gamma / gamma.sum()

    def topic_words(self) -> np.ndarray:
        return self.word_counts / self.word_counts.sum(1, keepdims=True)

    def save(self, folder: Path) -> None:
        write_json(folder / "vocabulary.json", list(self.vocabulary))
        (folder / "lda.safetensors").write_bytes(save({"alpha": self.alpha, "word_counts": self.word_counts}))

    def load(self, folder: Path) -> None:
        arrays = load_file(folder / "lda.safetensors")
        self._set(read_json(folder / "vocabulary.json"), arrays["alpha"], arrays["word_counts"])
