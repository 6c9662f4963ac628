import io
import re

import pytest
from bs4 import BeautifulSoup
from fake_verifier import MARKUP, FakeVerifier, make_index
from rich.cells import cell_len
from rich.console import Console

from factkit.display.verdict_lines import print_verdicts
from factkit.display.verdict_page import render_report
from factkit.display.wording import percent

CLAIMS = ["Refunds take 30 days", "It opens on Sundays", "The moon is cheese"]


@pytest.fixture(scope="module")
def verifier(tmp_path_factory):
    return FakeVerifier(make_index(tmp_path_factory.mktemp("views")))


def printed(verdicts, terminal=False, width=60):
    stream = io.StringIO()
    print_verdicts(verdicts, Console(file=stream, force_terminal=terminal, width=width, color_system=None))
    return stream.getvalue()


def report(verdicts, index, model_name="fake-model"):
    return BeautifulSoup(render_report(verdicts, index, model_name), "html.parser")


def words(element):
    return " ".join(element.get_text().split())


def test_one_verdict_in_a_pipe(verifier):
    assert printed(verifier.verify(CLAIMS[:1])).splitlines() == [
        "SUPPORTS  Refunds take 30 days",
        "  supports 90%, refutes 5%, not enough info 5%",
        "  supports  Refunds take 30 days.",
        "            docs/returns.pdf, page 3, characters 80-101 (Refunds)",
    ]


def test_several_verdicts_have_ids_flags_and_a_summary(verifier):
    text = printed(verifier.verify(CLAIMS))
    assert "REFUTES  [2] It opens on Sundays" in text
    assert text.count("! Sources disagree") == text.count("Nothing relevant") == 1
    assert "refutes   The shop is closed" in text and "supports  The shop is open" in text
    assert text.splitlines()[-1] == ("3 claims: 1 supported, 1 refuted, 1 with not enough info (1 disputed)")


def test_abstention_is_flagged_in_both_views(verifier):
    verdicts = verifier.verify(CLAIMS[:1], min_confidence=0.95)
    assert "! Abstained" in printed(verdicts)
    assert words(report(verdicts, verifier.index).select_one(".warning")).startswith("Abstained")


def test_no_claims(verifier):
    assert printed([]).startswith("0 claims")
    assert words(report([], verifier.index).main).startswith("0 claims")


def test_a_terminal_wraps_under_the_text_and_a_pipe_does_not(verifier):
    claim = "Refunds " + "take many 日本語 days " * 8 + "x" * 70
    verdicts = verifier.verify([claim])
    lines = printed(verdicts, terminal=True, width=40).splitlines()
    assert max(map(cell_len, lines)) <= 40
    assert re.match(r" {10}\S", lines[1])
    assert "".join("".join(lines).split()) == "".join(printed(verdicts).split())
    assert claim in printed(verdicts)


@pytest.mark.parametrize("terminal", [False, True])
def test_markup_and_control_characters_are_inert_in_a_terminal(verifier, terminal):
    text = "[/][red]a :smile: \x1b[2J\x9b\x07\u202e\r\nb"
    verdicts = verifier.verify([{"id": text, "claim": f"Refunds {text}"}, "other"])
    verdicts[0]["evidence"][0] |= {"text": text, "source": text}
    verdicts[0]["evidence"].append({"id": "a", "title": text, "text": "", "relevance": None, "stance": None})
    shown = printed(verdicts, terminal, width=200)
    assert " ".join(shown.split()).count(r"[/][red]a :smile: \x1b[2J\x9b\x07\u202e b") == 5
    assert shown.replace("\n", "").isprintable()


def test_percentages_never_claim_certainty():
    assert [percent(p) for p in (0, 0.004, 0.5, 0.996, 1)] == ["<1%", "<1%", "50%", ">99%", ">99%"]


def test_the_report_highlights_evidence_among_the_neighbours_under_its_heading(verifier):
    first, second, third = report(verifier.verify(CLAIMS), verifier.index).select("article")
    assert words(first.mark) == "Refunds take 30 days."
    assert words(first.blockquote) == (
        "… Rule 1 comes before. Rule 2 comes before. Refunds take 30 days. Cash is never paid out."
    )
    assert words(first.select_one(".place")) == "docs/returns.pdf, page 3, characters 80-101 · relevance 80%"
    assert [words(stance) for stance in second.select(".stance")] == ["Refutes", "Supports"]
    assert "Sources disagree" in words(second) and "Sources disagree" not in words(first)
    assert "Nothing relevant" in words(third)


@pytest.mark.parametrize("with_index", [False, True])
def test_a_bare_citation_that_the_index_lacks_is_shown_alone(verifier, with_index):
    [verdict] = verifier.verify(CLAIMS[:1])
    verdict["evidence"] = [{"id": "gone:1", "title": "", "text": "Old.", "relevance": None, "stance": None}]
    page = report([verdict], verifier.index if with_index else None)
    assert words(page.select_one(".evidence")) == "Related Old. gone:1"


def test_the_report_is_self_contained_and_markup_stays_text(verifier):
    verdicts = verifier.verify([{"id": MARKUP, "claim": f"quokka {MARKUP}"}, "other"])
    page = report(verdicts, verifier.index, model_name=MARKUP)
    assert not page.select("img, script, [src], [href]:not([href='data:,'])")
    assert not re.search(r"url\(|@import", page.style.string)
    # The id, claim, title, file, model, the sentence and its two neighbours.
    assert words(page.body).count(MARKUP) == 8
