import pytest
from document_samples import assert_offsets, at, pdf

from factkit_plugins.parsers import read_document


def test_pdf(read, tmp_path):
    bodies = [
        [
            "1 Refunds",
            "The company gives each of its long-term customers a com-",
            "plete refund, and a long-",
            "term customer may also ask the company for a voucher that is",
        ],
        ["valid for a year.", "2 Shipping", "Shipping takes 2 days."],
        ["Shipping takes 3 days."],
    ]
    found = read(
        "a.pdf", pdf(*(["Acme Handbook", *body, f"Page {n} of 3"] for n, body in enumerate(bodies, 1)))
    )
    sentence = (
        "The company gives each of its long-term customers a complete refund, "
        "and a long-term customer may also ask the company for a voucher that is valid for a year."
    )
    assert [(item.page, item.title, item.text) for item in found] == [
        (1, "A", "Acme Handbook"),
        (1, "A: 1 Refunds", sentence),
        (2, "A: 2 Shipping", "Shipping takes 2 days."),
        (3, "A: 2 Shipping", "Shipping takes 3 days."),
    ]
    assert_offsets(found, read_document(tmp_path / "a.pdf").text)


def test_a_pdf_that_opens_without_a_password_is_read(read):
    found = read("a.pdf", pdf([], ["It rains."], password=""))
    assert [(item.page, item.text) for item in found] == [(2, "It rains.")]


def test_running_lines_go_but_for_their_first_appearance(read):
    pages = [
        at(50, 700, f"Body {n} is here.") + at(50, 50, "Prices exclude tax.") + at(300, 30, n)
        for n in (1, 2, 3)
    ]
    assert [item.text for item in read("a.pdf", pdf(*pages))] == [
        "Prices exclude tax.",
        *(f"Body {n} is here." for n in (1, 2, 3)),
    ]


@pytest.mark.parametrize("last", ["Beds in ward {}", "Visitors are allowed.", "Floor: {}", "{}"])
def test_a_line_that_only_ends_its_page_is_no_footer(read, last):
    found = read("a.pdf", pdf(*([f"Ward {n} is open.", last.format(n)] for n in (4, 5, 6))))
    assert [item.text for item in found[1::2]] == [last.format(n) for n in (4, 5, 6)]


def test_columns_are_read_one_after_the_other(read):
    left = ["The shop on the corner opens at", "nine on every day of the week."]
    right = ["The bank by the river closes at", "five on every day of the week."]
    page = "".join(at(50, 700 - 12 * i, left[i]) + at(300, 700 - 12 * i, right[i]) for i in (0, 1))
    assert [item.text for item in read("a.pdf", pdf(page))] == [" ".join(left), " ".join(right)]
