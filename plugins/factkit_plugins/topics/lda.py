import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveInt
from safetensors.numpy import load_file, save
from scipy.special import digamma

from factkit import FactkitError, TopicEncoder
from factkit.data import nfc
from factkit.files import read_json, write_json

_MAX_ITERATIONS = 100


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]{2,}", nfc(text).lower())


@TopicEncoder.register("lda")
class Lda(TopicEncoder):
    """Latent Dirichlet allocation, fitted by gensim on the training text without its stop words.

    Args:
        num_topics: K.
        passes: Passes over the training text.
        min_count: Drop words that are in fewer documents than this.
        max_share: Drop words that are in more than this share of the documents.
        max_words: Keep at most this many words, the most frequent.
        max_texts: Fit on a sample of this many documents, if there are more. Null takes all.
    """

    def __init__(
        self,
        num_topics: Annotated[int, Field(ge=2)] = 25,
        passes: PositiveInt = 5,
        min_count: PositiveInt = 2,
        max_share: Annotated[float, Field(gt=0, le=1)] = 0.5,
        max_words: PositiveInt = 30_000,
        max_texts: PositiveInt | None = 100_000,
    ) -> None:
        self.num_topics = num_topics
        self.passes = passes
        self.min_count = min_count
        self.max_share = max_share
        self.max_words = max_words
        self.max_texts = max_texts

    def fit(self, texts: Sequence[str], seed: int) -> None:
        from gensim.corpora import Dictionary
        from gensim.parsing.preprocessing import STOPWORDS

        from factkit_plugins.topics.fitting import fit_lda

        if self.max_texts and len(texts) > self.max_texts:
            texts = Random(seed).sample(texts, self.max_texts)
        documents = [[word for word in _words(text) if word not in STOPWORDS] for text in texts]
        dictionary = Dictionary(documents)
        dictionary.filter_extremes(self.min_count, self.max_share, self.max_words)
        if not dictionary:
            raise FactkitError(
                "lda: no word is left of the training text; lower min_count or raise max_share"
            )
        bags = [bag for document in documents if (bag := dictionary.doc2bow(document))]
        model = fit_lda(bags, dictionary, self.num_topics, self.passes, seed)
        self._set([dictionary[i] for i in range(len(dictionary))], model.alpha, model.state.get_lambda())

    def _set(self, vocabulary: list[str], alpha: np.ndarray, word_counts: np.ndarray) -> None:
        self.vocabulary = {word: position for position, word in enumerate(vocabulary)}
        self.alpha = alpha
        self.word_counts = np.ascontiguousarray(word_counts)  # lambda in Hoffman et al. (2010), [K, V]
        counts = self.word_counts.astype(np.float64)
        self._word_weights = np.exp(digamma(counts) - digamma(counts.sum(1, keepdims=True)))

    def transform(self, texts: Sequence[str]) -> np.ndarray:
        """Variational inference from a fixed start. gensim's starts at random, so two calls disagree."""
        from factkit_plugins.topics.variational import infer  # Late, since it brings in torch.

        known = (
            [self.vocabulary[word] for word in _words(text) if word in self.vocabulary] for text in texts
        )
        bags = [list(Counter(words).items()) for words in known]
        start = np.ones((len(bags), self.num_topics))
        gamma, _ = infer(bags, self._word_weights, self.alpha, start, _MAX_ITERATIONS)
        return gamma / gamma.sum(1, keepdims=True)

    def words(self) -> list[str]:
        return list(self.vocabulary)

    def topic_words(self) -> np.ndarray:
        return self.word_counts / self.word_counts.sum(1, keepdims=True)

    def save(self, folder: Path) -> None:
        write_json(folder / "vocabulary.json", list(self.vocabulary))
        (folder / "lda.safetensors").write_bytes(save({"alpha": self.alpha, "word_counts": self.word_counts}))

    def load(self, folder: Path) -> None:
        arrays = load_file(folder / "lda.safetensors")
        vocabulary = read_json(folder / "vocabulary.json")
        if arrays["word_counts"].shape != (self.num_topics, len(vocabulary)):
            raise FactkitError(f"{folder}: the topic model does not fit its vocabulary or num_topics")
        self._set(vocabulary, arrays["alpha"], arrays["word_counts"])
