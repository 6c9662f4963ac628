from random import Random

import numpy as np
import pytest
from gensim.corpora import Dictionary
from gensim.models import LdaModel

from factkit import FactkitError
from factkit_plugins.topics import fitting
from factkit_plugins.topics.lda import Lda
from factkit_plugins.topics.variational import infer

TEXTS = ["the cat chased a mouse and a dog", "rocket orbit of the moon", "weather today"] * 20


@pytest.fixture(scope="module")
def lda():
    model = Lda(num_topics=3, passes=10)
    model.fit(TEXTS, seed=1)
    return model


def test_inference_agrees_with_gensim(lda):
    reference = LdaModel(num_topics=3, id2word=dict(enumerate(lda.vocabulary)), random_state=0)
    reference.state.sstats = lda.word_counts - reference.eta
    reference.sync_state()
    [gamma], _ = reference.inference([[(lda.vocabulary["cat"], 2), (lda.vocabulary["moon"], 1)]])
    assert lda.transform(["Cat, cat, moon!"])[0] == pytest.approx(gamma / gamma.sum(), abs=0.01)


def test_unknown_text_gets_the_prior_and_stop_words_are_dropped(lda):
    assert "the" not in lda.vocabulary
    assert lda.transform(["", "the zebra"]) == pytest.approx(np.full((2, 3), 1 / 3))


def test_text_without_usable_words_is_an_error():
    with pytest.raises(FactkitError, match="min_count"):
        Lda().fit(["the", "once"], seed=0)


def test_the_batched_fit_equals_gensims_own():
    rng = Random(0)
    documents = [
        rng.choices(["lamp", "river", "garden", "engine", "castle", "bread"], k=rng.randint(1, 6))
        for _ in range(60)
    ]
    ours = Lda(num_topics=3, max_share=1)
    ours.fit([" ".join(words) for words in documents], seed=5)
    dictionary = Dictionary(documents)
    bags = [dictionary.doc2bow(words) for words in documents]
    theirs = LdaModel(bags, 3, dictionary, passes=5, random_state=5, eval_every=None)
    np.testing.assert_allclose(ours.topic_words(), theirs.get_topics(), atol=1e-3)


def test_the_fit_takes_the_batched_path(monkeypatch, caplog):
    sizes = []
    monkeypatch.setattr(fitting, "infer", lambda bags, *rest: sizes.append(len(bags)) or infer(bags, *rest))
    Lda(num_topics=3, passes=2).fit(TEXTS, seed=1)
    assert sizes.count(len(TEXTS)) == 2 and "slower" not in caplog.text


@pytest.mark.parametrize("fault", ["another result", "another signature"])
def test_a_gensim_that_the_batched_fit_does_not_suit_fits_alone(lda, monkeypatch, caplog, fault):
    def misfit(self, chunk, collect_sstats):
        return np.ones((len(chunk), self.num_topics)), np.ones_like(self.expElogbeta)

    monkeypatch.setattr(
        fitting.BatchedLda, "inference", misfit if fault == "another result" else lambda: None
    )
    plain = Lda(num_topics=3, passes=10)
    plain.fit(TEXTS, seed=1)
    assert "slower" in caplog.text
    np.testing.assert_allclose(plain.topic_words(), lda.topic_words(), atol=1e-3)
