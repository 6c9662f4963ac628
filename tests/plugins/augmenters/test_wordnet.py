import os
import re
import subprocess
import sys
from dataclasses import replace
from random import Random

import pytest

from factkit import Augmenter, FactkitError
from factkit.data import Evidence, Example
from factkit.testing import check_augmenter
from factkit_plugins.augmenters import grammar, lexicon
from factkit_plugins.augmenters.tagging import Word
from factkit_plugins.augmenters.word_lists import reviewed_synonyms

ARCT = Example(
    "a",
    "Vaccination should be mandatory for all children",
    (Evidence("Good teachers usually protect their students.", title="Should children be vaccinated?"),),
    label="1",
    choices=("the doctors say that it is cheap", "the doctors never say that it is dangerous"),
)
FEVER = Example(
    "f",
    "The Lawyer is a movie about 2 lawyers.",
    (
        Evidence("It is a movie , shot mainly in Paris .", title="The Lawyer", id="The_Lawyer:0"),
        Evidence("Its author was a wealthy singer.", title="The Lawyer", id="The_Lawyer:1"),
    ),
    label="SUPPORTS",
    gold=(("The_Lawyer:0",),),
)


@pytest.fixture
def augment(wordnet):
    def augment(example, seed=0, **options):
        return list(Augmenter.create({"type": "wordnet", **options}).augment(example, Random(seed)))

    return augment


@pytest.fixture
def rewordings(augment):
    def rewordings(claim, **options):
        return {variant.claim for variant in augment(Example("x", claim), variants=500, **options)}

    return rewordings


def texts(example):
    return (example.claim, *(item.text for item in example.evidence), *example.choices)


def changes(old, new):
    pairs = zip(re.split(r"(\W+)", old), re.split(r"(\W+)", new), strict=True)
    return [(a, b) for a, b in pairs if a != b and {a, b} != {"a", "an"}]


@pytest.mark.parametrize("strict", [True, False])
@pytest.mark.parametrize("example", [ARCT, FEVER], ids=["arct", "fever"])
def test_twenty_distinct_variants_change_one_word_a_sentence_and_nothing_else(augment, example, strict):
    variants = augment(example, strict=strict)
    assert len(variants) == 20
    assert len({texts(item) for item in [example, *variants]}) == 21
    assert len({item.id for item in [example, *variants]}) == 21
    for variant in variants:
        assert all(len(changes(*pair)) <= 1 for pair in zip(texts(example), texts(variant), strict=True))
        assert (variant.label, variant.gold) == (example.label, example.gold)
        for old, new in zip(example.evidence, variant.evidence, strict=True):
            assert replace(new, text=old.text) == old


def test_it_keeps_the_augmenter_contract(wordnet):
    check_augmenter(Augmenter.create("wordnet"))


def test_warrants_get_the_same_swap_and_keep_the_words_in_which_they_differ(augment):
    assert {variant.choices for variant in augment(ARCT, variants=1000)} == {
        ARCT.choices,
        ("the physicians say that it is cheap", "the physicians never say that it is dangerous"),
    }


def test_warrants_apart_give_every_combination_of_their_wordings(augment):
    example = Example("x", "It is so.", choices=("the doctors are here", "a lawyer is here"))
    assert {variant.choices for variant in augment(example, choices="apart")} == {
        ("the physicians are here", "a lawyer is here"),
        ("the doctors are here", "an attorney is here"),
        ("the physicians are here", "an attorney is here"),
    }


@pytest.mark.parametrize("words", [("lawyer", "attorney"), ("outcome", "consequence")])
def test_warrants_apart_never_become_the_same(augment, rewordings, words):
    first, second = choices = tuple(f"it is the {word}" for word in words)
    assert rewordings(first) & {second, *rewordings(second)}
    variants = augment(Example("x", "We saw a movie.", choices=choices), choices="apart")
    assert {len(set(variant.choices)) for variant in variants} == {2}


def test_any_number_of_words_may_change(rewordings):
    one = {"An attorney is in a movie.", "A lawyer is in a film."}
    assert rewordings("A lawyer is in a movie.") == one
    assert rewordings("A lawyer is in a movie.", words="any") == one | {"An attorney is in a film."}


def test_two_words_never_become_one(rewordings):
    claim = "It is an outcome or a consequence."
    assert {"It is a result or a consequence.", "It is an outcome or a result."} <= rewordings(claim)
    assert max(found.count("result") for found in rewordings(claim, words="any")) == 1


def test_warrants_together_get_all_the_same_swaps(augment):
    example = Example("x", "It is so.", choices=("a lawyer is in a movie", "a movie is not for a lawyer"))
    assert {variant.choices for variant in augment(example, words="any")} == {
        (f"{who} is in a {what}", f"a {what} is not for {who}")
        for who, what in [("an attorney", "movie"), ("a lawyer", "film"), ("an attorney", "film")]
    }


def test_evidence_still_to_be_retrieved_stays_so(augment):
    [variant] = augment(Example("x", "We saw a movie."))
    assert (variant.claim, variant.evidence) == ("We saw a film.", None)


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ("She is a lawyer.", "She is an attorney."),
        ("An attorney  said so ( twice ) !", "A lawyer  said so ( twice ) !"),
        ("They are in two countries.", "They are in two nations."),
        ("He buys them.", "He purchases them."),
        ("He bought them.", "He purchased them."),
        ("Doctors are here.", "Physicians are here."),
    ],
)
def test_synonyms_are_fitted_to_the_sentence(rewordings, claim, expected):
    assert rewordings(claim) == {expected}


@pytest.mark.parametrize(
    ("word", "article"),
    [
        ("hour", "an"),
        ("house", "a"),
        ("useful", "a"),
        ("unique", "a"),
        ("unimportant", "an"),
        ("unsafe", "an"),
    ],
)
def test_the_article_follows_the_sound(word, article):
    assert grammar.substitute("not a thing", Word("thing", 6, "n"), word) == f"not {article} {word}"


@pytest.mark.parametrize("strict", [True, False])
@pytest.mark.parametrize(
    "claim",
    [
        "It is Doctor Who.",
        "Cars is by Pixar.",
        'It is "my lawyer and me".',
        "They are not two, nor a dozen, nor 1,000.",
        "It is hardly ever so, and never was.",
        "See www.movie.com or movie-goers.",
        "It is a high school.",
        "They have student loans.",
        "They carried on.",
        "It is shit.",
        "",
    ],
)
def test_what_must_stay_stays(rewordings, claim, strict):
    assert rewordings(claim, strict=strict) == set()


def test_no_profanity_comes_in(rewordings):
    found = rewordings("It is about feces, his buttocks and a prostitute.", strict=False)
    assert found
    assert not re.search(r"\b(shit|crap|ass|arse|whore|harlot)", " ".join(found))


def test_the_context_picks_the_sense(wordnet):
    def synonyms(context):
        return lexicon.all_synonyms("plant", "n", lexicon.content_words([context]))

    assert synonyms("a living organism, as botany says") == ["flora"]
    assert synonyms("industrial buildings that manufacture automobiles") == ["works"]


def test_reviewed_synonyms_are_wordnet_synonyms(wordnet):
    from nltk.corpus import wordnet

    for (lemma, pos), synonyms in reviewed_synonyms().items():
        names = {name for synset in wordnet.synsets(lemma, pos) for name in synset.lemma_names()}
        assert {lemma, *synonyms} <= names


def test_a_spacy_pipeline_widens_the_choice_but_spares_entities(rewordings, tmp_path):
    import spacy

    nlp = spacy.blank("en")
    ruler = nlp.add_pipe("attribute_ruler")
    ruler.add([[{"LOWER": "repair"}]], {"POS": "VERB", "TAG": "VB"})
    ruler.add([[{"LOWER": "movie"}]], {"POS": "NOUN", "TAG": "NN"})
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "WORK_OF_ART", "pattern": "that movie"}])
    nlp.to_disk(tmp_path)
    assert rewordings("We repair it.") == set()
    assert rewordings("We repair it.", spacy=str(tmp_path)) == {"We fix it.", "We mend it."}
    assert rewordings("It is a movie.", spacy=str(tmp_path)) == {"It is a film."}
    assert rewordings("It is that movie.", spacy=str(tmp_path)) == set()


@pytest.mark.parametrize(("name", "message"), [("no_such_one", "cannot load"), ("blank:en", "does not tag")])
def test_an_unusable_spacy_pipeline_is_named(augment, name, message):
    with pytest.raises(FactkitError, match=message) as error:
        augment(ARCT, spacy=name)
    assert name in str(error.value)


def in_another_process(code, **environment):
    setup = "from random import Random; from factkit import Augmenter; from factkit.data import *\n"
    command = [sys.executable, "-c", setup + code]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_the_seed_alone_decides(augment):
    code = f"print(list(Augmenter.create('wordnet').augment({ARCT!r}, Random(0))))"
    assert in_another_process(code, PYTHONHASHSEED="1").stdout.strip() == repr(augment(ARCT))
    assert augment(ARCT, seed=1) != augment(ARCT)


def test_without_wordnet_one_line_says_how_to_get_it():
    code = (
        f"import nltk; nltk.data.path.clear(); list(Augmenter.create('wordnet').augment({ARCT!r}, Random()))"
    )
    last_line = in_another_process(code).stderr.splitlines()[-1]
    assert re.search("FactkitError: .* python -m nltk.downloader wordnet$", last_line)
