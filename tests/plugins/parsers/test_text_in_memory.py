import json

import pytest
from document_samples import units

from factkit import FactkitError, Parser


def parse(kind, text, title=""):
    return list(Parser.create(kind).parse_text(text, title).units)


@pytest.mark.parametrize(
    "prose",
    [
        "A 5* hotel costs $5 to $9, and 2*3*4 is 24.",
        "Set max_size or min_size to _ if a <b and c> d, or if x < 3 & y > 4.",
        "<Company name> pays AT&T ~5 or ~6 dollars [sic].",
        "    An indented paragraph\n    with no stop",
        "It opened in\n1990. It closed in\n1995.",
        "1990. That was the year.",
        "> 5 mg is too much.",
        "[Note]: important",
    ],
)
def test_markdown_loses_nothing_of_plain_prose(prose):
    found = parse("markdown", prose)
    assert " ".join(item.text for item in found).split() == prose.split()
    assert all(prose[item.start : item.end].split() == item.text.split() for item in found)


@pytest.mark.parametrize(
    ("kind", "text", "spans"),
    [
        ("text", "Refunds\n-------\nIt is slow. It is free.", ["It is slow.", "It is free."]),
        ("markdown", "## Refunds\n**It** is slow. It is free.", ["**It** is slow.", "It is free."]),
        ("html", "<h2>Refunds</h2><p>It is slow. It is free.", ["It is slow.", "It is free."]),
    ],
)
def test_offsets_count_the_string(kind, text, spans):
    found = parse(kind, text, "Shop")
    assert units(found) == [("Shop: Refunds", "It is slow."), ("Shop: Refunds", "It is free.")]
    assert [text[item.start : item.end] for item in found] == spans


def test_json_reads_as_statements():
    review = 'The "café" is good, and so are all of its cakes. We will be back next week.'
    record = {
        "name": "Finch",
        "attributes": {"OutdoorSeating": False, "WiFi": "free", "music": None},
        "tags": ["tea", "cake"],
        "plans": [{"plan": "Gold", "price": 5}],
        "reviews": [{"by": {"user_name": "Al"}, "text": review}],
    }
    text = json.dumps(record)
    found = parse("json", text)
    assert [(item.title, item.text, text[item.start : item.end]) for item in found] == [
        ("Finch", "name: Finch", '"name": "Finch"'),
        ("Finch", "attributes, outdoor seating? No.", '"OutdoorSeating": false'),
        ("Finch", "attributes, WiFi: free", '"WiFi": "free"'),
        ("Finch", "attributes, music? Unknown.", '"music": null'),
        ("Finch", "tags: tea, cake", '"tags": ["tea", "cake"]'),
        ("Finch: plans", "plan: Gold; price: 5", '{"plan": "Gold", "price": 5}'),
        ("Finch: reviews 1", "by, user name: Al", '"user_name": "Al"'),
        ("Finch: reviews 1", f"text: {review[:48]}", json.dumps(review[:48])[1:-1]),
        ("Finch: reviews 1", "We will be back next week.", "We will be back next week."),
    ]


@pytest.mark.parametrize("text", ["", "It rains.", '"It rains."', "5", "[1] It rains.", '{"a": 1'])
def test_only_an_object_or_array_is_json(text):
    with pytest.raises(FactkitError, match="JSON"):
        parse("json", text)
