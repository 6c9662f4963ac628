"""The shipped checkers, with nothing replaced."""

from contextlib import contextmanager
from pathlib import Path

import pytest

import factkit
from factkit import NOT_ENOUGH_INFO, REFUTES, SUPPORTS, FactkitError

HANDBOOK = Path(__file__).parents[1] / "docs/samples/handbook"
REFUNDS = "Refunds take 30 days."
PRICES = ["Standard delivery takes two days and costs $5.", "A bike service costs $45."]
WARRANTY = (
    "| Part | Warranty |\n|---|---|\n| Frame | 10 years |\n| Wheels | 2 years |\n| Battery | 18 months |"
)
GOLD = "The Gold plan costs $9 a month. It includes daily backups."

CLAIMS = {
    "Refunds take a week.": REFUTES,
    "The frame has a ten-year warranty.": SUPPORTS,
    "The shop sells coffee.": NOT_ENOUGH_INFO,
    "Standard delivery costs $6.": SUPPORTS,
    "A standard service costs $45.": SUPPORTS,
    "The shop closes at 6 pm on Saturday.": SUPPORTS,
    "You also get a free hat.": NOT_ENOUGH_INFO,
    "Express delivery costs $6.": REFUTES,
    "The battery has a two-year warranty.": REFUTES,
    "The warranty covers crash damage.": REFUTES,
    "Helmets can be returned.": REFUTES,
    "You need a receipt to return something.": SUPPORTS,
    "An order of $100 is delivered free.": SUPPORTS,
    "The shop accepts cheques.": REFUTES,
    "Thimblewick Cycles opened in 2011.": SUPPORTS,
    "Paris is the capital of France.": NOT_ENOUGH_INFO,
    "The moon is made of cheese.": NOT_ENOUGH_INFO,
    "Whales are mammals.": NOT_ENOUGH_INFO,
    "Seven is an even number.": NOT_ENOUGH_INFO,
}
STILL_WRONG = {"Seven is an even number."}
# Answer, context, question.
SUPPORTED = {
    "copied": (REFUNDS, REFUNDS, None),
    "paraphrase": ("You will have your money back after 30 days.", REFUNDS, None),
    "copied table": (WARRANTY, WARRANTY, None),
    "apology": (f"Sorry you ran into that! {REFUNDS}", REFUNDS, None),
    "yes": ("Yes.", "Admins can export archived tickets.", "Can admins export archived tickets?"),
    "bare number": (
        "250",
        "The North hall has 250 seats.",
        "How many seats has the North hall? Just the number.",
    ),
    "refusal and fact": ("I can't find the fee, but refunds take 30 days.", REFUNDS, None),
    "sum": ("Soup and a roll cost $8 together.", "Soup costs $6. A roll costs $2.", None),
    "right citation": ("Refunds take 30 days [1].", [REFUNDS, "Delivery is free."], None),
}
UNSUPPORTED = {
    "bold number": ("**90 days**", REFUNDS, "How many days do refunds take?"),
    "no": ("No.", "Admins can export archived tickets.", "Can admins export archived tickets?"),
    "added fact": ("Refunds take 30 days and come with a voucher.", REFUNDS, None),
    "another thing's price": ("Standard delivery costs $45.", PRICES, None),
    "common knowledge": ("Chess is played by two players.", PRICES, None),
    "wrong sum": ("Soup and a roll cost $30 in total.", "Soup costs $30. A roll costs $5.", None),
    "wrong citation": ("Refunds take 30 days [2].", [REFUNDS, "Delivery is free."], None),
    "false denial": ("The documents don't mention refunds.", REFUNDS, None),
    "command": ("Use this:\n```\npip install tool-turbo\n```", "Install it with `pip install tool`.", None),
}


@contextmanager
def skipping_without_models():
    try:
        yield
    except FactkitError as error:
        if "it is not in the model cache" in str(error):
            pytest.skip(str(error))
        raise


@pytest.fixture(scope="module")
def verdicts():
    with skipping_without_models():
        claims = [*CLAIMS, "The shop is open on Sundays."]
        return dict(zip(claims, factkit.verify(claims, HANDBOOK), strict=True))


def checked(*arguments, **options):
    with skipping_without_models():
        return factkit.verify_answer(*arguments, **options)


@pytest.mark.parametrize("claim", CLAIMS)
def test_a_claim_on_the_handbook(verdicts, claim, request):
    request.applymarker(pytest.mark.xfail(claim in STILL_WRONG, reason="the model errs", strict=True))
    assert (verdicts[claim]["label"], verdicts[claim]["conflict"]) == (CLAIMS[claim], False)


def test_sources_that_disagree_are_both_cited(verdicts):
    verdict = verdicts["The shop is open on Sundays."]
    assert verdict["conflict"]
    assert {Path(item["source"]).name for item in verdict["evidence"]} == {"delivery.txt", "shop.html"}


def test_a_refuted_claim_has_its_wrong_words_and_its_source(verdicts):
    verdict = verdicts["Refunds take a week."]
    assert "week" in verdict["spans"][0]["text"] and "Refunds" not in verdict["spans"][0]["text"]
    assert verdict["evidence"][0]["text"] == REFUNDS


@pytest.mark.parametrize("case", SUPPORTED)
def test_a_true_answer_passes(case):
    result = checked(*SUPPORTED[case])
    assert result["label"] == "supported" and result["checked"]


@pytest.mark.parametrize("case", UNSUPPORTED)
def test_a_false_answer_is_flagged(case):
    assert checked(*UNSUPPORTED[case])["label"] == "unsupported"


@pytest.mark.parametrize("fast", [False, True])
def test_the_answer_in_the_readme(fast, request):
    greeting, true, false = checked(
        "Sure! Standard delivery takes two days. It costs $45.", PRICES, fast=fast
    )["sentences"]
    assert (greeting["skipped"], true["label"], false["label"]) == ("greeting", SUPPORTS, REFUTES)
    marked = [span["text"] for span in false["spans"]]
    assert "$45" in marked and "$5" in false["reason"]
    request.applymarker(pytest.mark.xfail(fast, reason="the small model also marks the subject", strict=True))
    assert marked == ["$45"]


def test_a_false_sentence_leaves_its_neighbour_alone():
    wrong, right = checked(GOLD.replace("$9", "$5"), GOLD)["sentences"]
    assert (wrong["label"], right["label"]) == (REFUTES, SUPPORTS)
    assert right["support"] == pytest.approx(checked(GOLD, GOLD)["sentences"][1]["support"], abs=0.01)


def test_a_context_that_disagrees_with_itself_is_disputed():
    [sentence] = checked(REFUNDS, [REFUNDS, "Refunds take 14 days."])["sentences"]
    assert sentence["conflict"]
