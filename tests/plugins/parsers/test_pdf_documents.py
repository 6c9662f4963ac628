from document_samples import assert_offsets, pdf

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
