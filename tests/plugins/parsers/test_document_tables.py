"""A row carries its column, row and section headers in every format."""

import pytest
from document_samples import at, notebook, pdf, run, units, word_cell, word_table, word_xml

from factkit import FactkitError

ROWS = [["Plan", "Seats", "Price"], ["Gold", "", "$5"], ["Basic", "2", "$3"]]
HTML = "<table>" + "".join("<tr><td>" + "<td>".join(row) for row in ROWS) + "</table>"
CONTROL = f"<sdt><sdtPr><showingPlcHdr/></sdtPr><sdtContent>{word_cell('Enter text')}</sdtContent></sdt>"


def drawn(rows, is_ruled=False, top=700):
    cells = [(50 + 100 * x, top - 20 * y, text) for y, row in enumerate(rows) for x, text in enumerate(row)]
    boxes = "".join(f"{x - 4} {y - 6} 100 20 re S " for x, y, _ in cells if is_ruled)
    return boxes + "".join(at(*cell) for cell in cells)


def cases(*samples):
    return pytest.mark.parametrize(("name", "content"), samples, ids=[name for name, _ in samples])


@cases(
    ("a.md", "Plan | Seats | Price\n-|-|-\n**Gold** | ~~9~~ | $5\nBasic | 2 | $3"),
    ("a.md", HTML.replace("<tr>", "\n\n<tr>")),
    ("a.txt", "Plan    Seats    Price\nGold             $5\nBasic   2        $3"),
    (
        "a.rst",
        "=====  =====  =====\nPlan   Seats  Price\n=====  =====  =====\nGold          $5\n"
        "Basic  2      $3\n=====  =====  =====",
    ),
    (
        "a.rst",
        ".. list-table::\n   :header-rows: 1\n\n"
        + "".join("   * - " + "\n     - ".join(row) + "\n" for row in ROWS),
    ),
    ("a.rst", '.. csv-table::\n   :header: "Plan", "Seats", "Price"\n\n   Gold, , $5\n   Basic, 2, $3'),
    ("a.html", HTML),
    ("a.html", HTML.replace("<td><td>", "<td hidden>9<td>")),
    ("a.ipynb", notebook({"data": {"text/html": [HTML], "text/plain": "a frame"}})),
    ("a.docx", word_xml(word_table(*ROWS))),
    ("a.docx", word_xml(word_table(*ROWS), "http://purl.oclc.org/ooxml/wordprocessingml/main")),
    (
        "a.docx",
        word_xml(
            word_table(
                ROWS[0],
                ["Gold", CONTROL, "$5"],
                ["<trPr><del/></trPr>", "Old", "1", "$1"],
                ["Basic", f"<sdt><sdtContent>{word_cell('2')}</sdtContent></sdt>", "$3"],
            )
        ),
    ),
    ("a.pdf", pdf(drawn(ROWS))),
    ("a.pdf", pdf(drawn(ROWS, is_ruled=True))),
    ("a.pdf", pdf(drawn(ROWS[:2], True, top=200), drawn([ROWS[0], ROWS[2]], True, top=600))),
    ("a.csv", "Plan,Seats,Price\nGold,,$5\nBasic,2,$3"),
    ("a.jsonl", '{"Plan": "Gold", "Seats": "", "Price": "$5"}\n{"Plan": "Basic", "Seats": 2, "Price": "$3"}'),
)
def test_each_value_stands_with_its_own_column(read, name, content):
    assert units(read(name, content)) == [
        ("A", "Plan: Gold; Price: $5"),
        ("A", "Plan: Basic; Seats: 2; Price: $3"),
    ]


GRID = """\
+------+-------------+
| Plan | Price       |
|      +------+------+
|      | Day  | Week |
+======+======+======+
| Gold | 5    | 20   |
|      +------+------+
|      | 6    | 25   |
+------+------+------+
"""
DOWN, MERGED = '<vMerge val="restart"/>', word_cell("", "<vMerge/>")
RULES = "46 674 100 40 re 146 694 200 20 re 46 634 100 40 re " + "".join(
    f"{x} {y} 100 20 re " for x in (146, 246) for y in (674, 654, 634)
)


@cases(
    (
        "a.html",
        "<table><tr><th rowspan=2>Plan<th colspan=2>Price<tr><th>Day<th>Week<tr>"
        "<td rowspan=2>Gold<td>5<td>20<tr><td>6<td>25",
    ),
    ("a.rst", GRID),
    (
        "a.docx",
        word_xml(
            word_table(
                [word_cell("Plan", DOWN), word_cell("Price", '<gridSpan val="2"/>')],
                [MERGED, "Day", "Week"],
                [word_cell("Gold", DOWN), "5", "20"],
                [MERGED, "6", "25"],
            )
        ),
    ),
    (
        "a.pdf",
        pdf(
            f"{RULES} S "
            + drawn([["Plan", "Price"], ["", "Day", "Week"], ["Gold", "5", "20"], ["", "6", "25"]])
        ),
    ),
    ("a.csv", "Plan,Price,\n,Day,Week\nGold,5,20\nGold,6,25"),
)
def test_merged_cells_and_a_header_of_two_rows(read, name, content):
    assert [item.text for item in read(name, content)] == [
        "Plan: Gold; Price Day: 5; Price Week: 20",
        "Plan: Gold; Price Day: 6; Price Week: 25",
    ]


SECTIONS = [["Ticket", "Price"], ["Adults", ""], ["Day", "5"], ["Children", ""], ["Day", "2"]]


@cases(
    (
        "a.html",
        "<table><tr><th>Ticket<th>Price<tr><th colspan=2>Adults<tr><td>Day<td>5<tr>"
        "<td colspan=2>Children<tr><td>Day<td>2",
    ),
    ("a.md", "|Ticket|Price|\n|-|-|\n|**Adults**||\n|Day|5|\n|**Children**||\n|Day|2|"),
    ("a.csv", "\n".join(map(",".join, SECTIONS))),
    (
        "a.docx",
        word_xml(
            word_table(*(row if row[1] else [word_cell(row[0], '<gridSpan val="2"/>')] for row in SECTIONS))
        ),
    ),
    ("a.pdf", pdf(drawn(SECTIONS, is_ruled=True))),
)
def test_a_row_has_its_section_header(read, name, content):
    assert units(read(name, content)) == [
        ("A: Adults", "Ticket: Day; Price: 5"),
        ("A: Children", "Ticket: Day; Price: 2"),
    ]


PAIRS = [["Status", "Cancelled"], ["Site", "Northgate"], ["Budget", "$5"]]


@cases(
    ("a.html", "<table>" + "".join(f"<tr><th>{name}<td>{value}" for name, value in PAIRS)),
    ("a.docx", word_xml(word_table(*PAIRS))),
    ("a.pdf", pdf(drawn(PAIRS))),
    ("a.txt", "\n".join(map("\t".join, PAIRS))),
)
def test_the_first_of_a_list_of_names_and_values_is_no_header(read, name, content):
    assert [item.text for item in read(name, content)] == list(map(": ".join, PAIRS))


def test_an_infobox(read):
    page = (
        "<table><tr><th colspan=2>Corvo<tr><th>Made<br>by<td><ul><li>Ann<li>Bo</ul><tr><th>Offer<td>"
        "<s>20%</s>"
        "<tr><th>Area<td><tr><th>• Land<td>5<tr><th>Colour<td>Green"
    )
    assert units(read("t7.html", page)) == [
        ("Corvo", "Made by: Ann, Bo"),
        ("Corvo", "Offer"),
        ("Corvo: Area", "Land: 5"),
        ("Corvo", "Colour: Green"),
    ]


def test_a_form_with_two_fields_in_a_row(read):
    name, site, day, cost = (
        f"<tc><p>{run(text, '<b/>')}</p></tc>" for text in ("Name", "Site", "Day", "Cost")
    )
    found = read("a.docx", word_xml(word_table([name, "Ann", site, "North"], [day, "Monday", cost, "$5"])))
    assert [item.text for item in found] == ["Name: Ann; Site: North", "Day: Monday; Cost: $5"]


def test_a_tick_answers_for_its_row_and_column(read):
    (found,) = read("a.md", "|Feature|Basic|Gold|\n|-|-|-|\n|Backups|✗|✓|")
    assert found.text == "Backups, Basic? No. Backups, Gold? Yes."


def test_the_pieces_of_an_overlong_row_keep_its_name(read):
    found = read("a.csv", "Plan,Terms\nGold," + "It is a long term. " * 60)
    assert {item.title for item in found[1:]} == {"A. Plan: Gold:"}


def test_a_table_that_would_grow_out_of_proportion_is_refused(read):
    with pytest.raises(FactkitError, match=r"a\.html: a table grows over 100 times"):
        read("a.html", f"<table><tr><th>{'word ' * 2000}<th>Price" + "<tr><td>a<td>5" * 1000)
