from random import Random

import pytest

from factkit import Augmenter, Example
from factkit_plugins.augmenters.negation import negate


@pytest.mark.parametrize(
    ("claim", "negated"),
    [
        ("Tea is healthy", "Tea is not healthy"),
        ("Tea isn't healthy", "Tea is healthy"),
        ("Shops do not open", "Shops do open"),
        ("Cats can’t swim", "Cats can swim"),
        ("It won't rain", "It will rain"),
        ("Tea is notable", "Tea is not notable"),
        ("Mars has moons", "It is not true that Mars has moons"),
        ("Some cats are grey", "It is not true that Some cats are grey"),
        ("Tea is never cold", "It is not true that Tea is never cold"),
        ("Cats that are old sleep", "It is not true that Cats that are old sleep"),
    ],
)
def test_negate(claim, negated):
    assert negate(claim) == negated


@pytest.mark.parametrize(
    ("label", "choices", "expected"),
    [
        ("0", ("a", "b"), ["1"]),
        ("SUPPORTS", (), ["REFUTES"]),
        ("NOT ENOUGH INFO", (), []),
        ("0", ("a", "b", "c"), []),
        ("0", (), []),
    ],
)
def test_the_answer_turns_round_where_it_has_an_opposite(label, choices, expected):
    copies = Augmenter.create("negation").augment(
        Example("1", "It is red", label=label, choices=choices), Random(0)
    )
    assert [copy.label for copy in copies] == expected


def test_a_share_of_the_examples():
    augmenter, example = (
        Augmenter.create({"type": "negation", "share": 0.25}),
        Example("1", "It is", label="REFUTES"),
    )
    assert 70 < sum(len(list(augmenter.augment(example, Random(seed)))) for seed in range(400)) < 130
