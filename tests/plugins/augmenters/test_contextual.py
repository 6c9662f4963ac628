from random import Random

import numpy as np
import pytest
import torch

from factkit import Augmenter, Example, FactkitError
from factkit_plugins.augmenters import language_model
from factkit_plugins.augmenters.language_model import Gap, LanguageModel

TAGS = {"film": "NN", "films": "NNS", "meat": "NN", "huge": "JJ"}
VECTORS = {"pic": [0, 1], "cinema": [0.6, 0.8]} | {
    word: [1, 0] for word in [*TAGS, "movie", "movies", "pork", "enormous", "large", "small"]
}


@pytest.fixture(scope="module")
def pipeline(tmp_path_factory):
    import spacy

    nlp = spacy.blank("en")
    ruler = nlp.add_pipe("attribute_ruler")
    for word, tag in TAGS.items():
        ruler.add([[{"LOWER": word}]], {"POS": "ADJ" if tag == "JJ" else "NOUN", "TAG": tag})
    folder = tmp_path_factory.mktemp("pipelines")
    nlp.to_disk(folder / "bare")
    for word, vector in VECTORS.items():
        nlp.vocab.set_vector(word, np.array(vector, dtype="f"))
    nlp.to_disk(folder / "whole")
    return folder / "whole"


@pytest.fixture
def rewordings(wordnet, pipeline, tmp_path, monkeypatch):
    """With a language model whose guesses are given. Without any, it must not be asked."""
    monkeypatch.setenv("FACTKIT_CACHE", str(tmp_path))

    def rewordings(claim, guesses=None, **options):
        monkeypatch.setattr(LanguageModel, "guess", lambda _, gaps: [dict(guesses) for _ in gaps])
        spec = {"type": "wordnet", "language_model": "any", "spacy": str(pipeline), **options}
        return {variant.claim for variant in Augmenter.create(spec).augment(Example("x", claim), Random(0))}

    return rewordings


@pytest.mark.parametrize(
    ("claim", "guessed", "expected"),
    [
        ("We saw a film.", "movie play pic", {"We saw a movie."}),
        ("We saw a film.", "play", set()),
        ("Films bore us.", "movies", {"Movies bore us."}),
        ("It is so huge.", "large small", {"It is so large."}),
        ("We eat meat.", "pork", set()),
        ("Film Four is here.", "movie", set()),
    ],
)
def test_a_swap_needs_wordnet_the_vectors_and_the_language_model(rewordings, claim, guessed, expected):
    assert rewordings(claim, dict.fromkeys(guessed.split(), 0.2)) == expected


def test_less_confidence_lets_more_through(rewordings):
    guesses = {"film": 0.5, "movie": 0.2, "cinema": 0.01}
    assert rewordings("We like film.", guesses) == {"We like movie."}
    assert rewordings("We like film.", guesses, confidence=0.3) == {"We like movie.", "We like cinema."}


def test_a_later_run_asks_nothing(rewordings):
    assert rewordings("We saw a film.", {"movie": 0.2}) == rewordings("We saw a film.") == {"We saw a movie."}


def test_options_that_cannot_work_are_errors(rewordings, pipeline):
    for options, message in [
        ({"spacy": None}, "language_model needs spacy"),
        ({"strict": False}, "always strict"),
        ({"spacy": str(pipeline.with_name("bare"))}, "needs word vectors"),
    ]:
        with pytest.raises(FactkitError, match=message):
            rewordings("We saw a film.", **options)


def test_a_gap_has_a_sentences_form_and_a_bounded_context():
    assert Gap.at("we saw a film", 9, 13) == ("We saw a ", ".")
    assert Gap.at("a b c d e f g h (film), 1 2 3 4 5 6 7 8", 17, 21) == (
        "b c d e f g h (",
        "), 1 2 3 4 5 6 7",
    )
    assert len("".join(Gap.at(f"{'x' * 9999} film {'y' * 9999}", 10_000, 10_004))) < 250


def test_guesses_are_the_models_own_and_are_kept(tiny_backbone, tmp_path, monkeypatch):
    from transformers import AutoConfig, AutoModelForMaskedLM, AutoTokenizer

    torch.manual_seed(0)
    model = AutoModelForMaskedLM.from_config(AutoConfig.from_pretrained(tiny_backbone)).eval()
    tokenizer = AutoTokenizer.from_pretrained(tiny_backbone)
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path)
    gaps = [Gap("a b c d ", " e [MASK] f."), Gap("g ", ".")]
    guesses = LanguageModel(str(tmp_path)).guess(gaps)
    best = model(**tokenizer("g [MASK].", return_tensors="pt")).logits[0, 2].softmax(-1).max(-1)
    assert guesses[1][tokenizer.decode([best.indices]).lower()] == pytest.approx(best.values.item(), rel=0.05)
    monkeypatch.delattr(language_model, "_load")
    assert LanguageModel(str(tmp_path)).guess(gaps) == guesses


def test_a_classifier_is_no_language_model(tiny_backbone):
    with pytest.raises(FactkitError, match="is not a masked language model"):
        LanguageModel(tiny_backbone).guess([Gap("a ", ".")])
