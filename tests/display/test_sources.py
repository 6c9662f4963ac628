"""Sources look like their documents, and answers like themselves."""

import json

import pytest
from bs4 import BeautifulSoup

import factkit
from factkit.answers import statements
from factkit.answers.context import sources_of
from factkit.data import cite
from factkit.display.excerpts import excerpts
from factkit.display.marked_text import marked_text
from factkit.display.surroundings import Context, in_documents

TABLE = "<table><thead><tr><th>Part</th><th>Years</th></tr></thead><tbody>{}</tbody></table>".format(
    "<tr><td>Frame</td><td>10</td></tr><tr><td><mark>Wheel</mark></td><td><mark>2</mark></td></tr>"
)
FILES = {
    "a.md": ("# Parts\n\n| Part | Years |\n|--|--|\n| **Frame** | 10 |\n| Wheel | 2 |\n", "line 6", TABLE),
    "a.txt": ("Part    Years\r\n-----   -----\r\nFrame   10\r\nWheel   2\r\n", "line 4", TABLE),
    "a.csv": ("Part,Years\n\nFrame,10\nWheel,2\n", "line 4", TABLE),
    "a.html": (TABLE.replace("mark>", "span>"), "a.html", TABLE),
    "b.md": (
        "One. Two.\n\nA [Wheel](x.html) is *round*. Four.\n\n- Five. Six.\n- Seven.\n\n# Other\n\nEight.",
        "line 3",
        "<p>One. Two.</p><p><mark>A Wheel is round.</mark> Four.</p><ul><li>Five. Six.</li></ul><p>…</p>",
    ),
    "a.jsonl": ('{"text": "One."}\n{"text": "A Wheel."}\n', "line 2", "<p><mark>A Wheel.</mark></p>"),
    "a.json": ('{\n"a": 1,\n"b": "Wheel"\n}', "line 3", "<p>a: 1</p><p><mark>b: Wheel</mark></p>"),
}


def html(nodes):
    return "".join(
        node
        if isinstance(node, str)
        else f"<{node['tag']}{f' n={n}' if (n := node.get('check')) is not None else ''}>"
        f"{html(node['children'])}</{node['tag']}>"
        for node in nodes
    )


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    for name, (text, _, _) in FILES.items():
        (folder / name).write_bytes(text.encode())
    return factkit.Index(factkit.build_index(folder, folder / "index").folder)


@pytest.mark.parametrize("name", FILES)
def test_a_source_keeps_its_shape_and_has_a_place(index, name):
    unit = next(item for item in index.sentences() if item.source.endswith(name) and "Wheel" in item.text)
    [shown] = excerpts([cite(unit)], lambda citation: in_documents(index, citation))
    assert shown["place"].endswith(FILES[name][1])
    assert html(shown["body"]) == FILES[name][2]


@pytest.mark.parametrize(("stance", "count"), [("SUPPORTS", 1), ("REFUTES", 2)])
def test_neighbours_share_an_excerpt_unless_they_disagree(index, stance, count):
    first, second = [item for item in index.sentences() if item.source.endswith("b.md")][:2]
    citations = [cite(first, stance="SUPPORTS"), cite(second, stance=stance)]
    assert len(excerpts(citations, lambda citation: in_documents(index, citation))) == count


def test_a_citation_is_found_in_the_right_one_of_two_chunks_with_one_id():
    chunks = [{"id": "faq", "text": "Nothing here."}, {"id": "faq", "text": "Intro.\n\nIt is **red**."}]
    citation = {"id": "faq", "title": "", "text": "It is **red**.", "start": 8, "end": 22, "stance": None}
    [shown] = excerpts([citation], Context(sources_of(chunks)).around)
    assert shown["place"] == "Context item faq, line 3"
    assert html(shown["body"]) == "<p>Intro.</p><p><mark>It is red.</mark></p>"


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        (
            "Title\n===\n\n**It is red. It is old.** It is `new`.",
            ["Title", "It is red.", "It is old.", "It is new."],
        ),
        (
            "3. It is [red](x).\n   - It is 2*3*4.\n\n> It is\n> old. So.",
            ["It is red.", "It is 2*3*4.", "It is old.", "So."],
        ),
        ("| A | B |\n|--|--|\n| 🚲 | <b> |\n\n```\nx = 1\n```", ["🚲<b>", "x = 1"]),
        ("\ufeff• It is red.\r\n• ![It is old](x.png)\r\n\r\n---", ["It is red.", "It is old"]),
    ],
)
def test_each_sentence_of_an_answer_is_marked_in_place(text, seen):
    nodes = marked_text(text, [(item.start, item.end) for item in statements(text)])
    page = BeautifulSoup(html(json.loads(json.dumps(nodes).replace("<", "&lt;"))), "html.parser")
    marked = page.select("[n]")
    assert [item["n"] for item in marked] == [str(n) for n in range(len(statements(text)))]
    assert [item.get_text() for item in marked if item.get_text()] == seen
