"""gensim's online LDA, with an E step that takes a whole chunk at once."""

import logging
from collections.abc import Iterator
from contextlib import closing
from itertools import count
from typing import Any

import numpy as np
from gensim.corpora import Dictionary
from gensim.models import LdaModel

from factkit.progress import track
from factkit_plugins.topics.variational import Bag, infer

log = logging.getLogger(__name__)


class BatchedLda(LdaModel):
    """gensim does not promise to fit through `inference`, so `fit_lda` tries this against the plain model."""

    chunks: Iterator[int] = count()

    def inference(self, chunk: list[Bag], collect_sstats: bool = False) -> tuple[np.ndarray, np.ndarray]:
        next(self.chunks)
        start = self.random_state.gamma(100, 1 / 100, (len(chunk), self.num_topics))  # As gensim's own.
        return infer(chunk, self.expElogbeta, self.alpha, start, self.iterations)


def fit_lda(bags: list[Bag], dictionary: Dictionary, topics: int, passes: int, seed: int) -> Any:
    if not _batched_fit_agrees():
        log.warning("lda: the batched fit does not suit this version of gensim; using its own, slower one")
        return LdaModel(bags, topics, dictionary, passes=passes, random_state=seed, eval_every=None)
    model = BatchedLda(None, topics, dictionary, random_state=seed, eval_every=None)
    model.chunks = chunks = track(count(), "Fitting topics", passes * -(-len(bags) // model.chunksize))
    with closing(chunks):
        model.update(bags, passes=passes)
    return model


def _batched_fit_agrees() -> bool:
    bags = [[(0, 2), (1, 1)], [(2, 3)], [(1, 1), (2, 1), (3, 2)]]
    settings = {"id2word": dict(enumerate("abcd")), "passes": 10, "random_state": 0, "eval_every": None}
    try:
        batched = BatchedLda(bags, 2, **settings).get_topics()
    except Exception:  # Whatever another version raises; gensim checks some things by assert.
        return False
    return np.allclose(batched, LdaModel(bags, 2, **settings).get_topics(), atol=1e-2)
