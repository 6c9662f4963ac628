import csv
from dataclasses import replace

import pytest

from factkit import Evidence, Example, FactkitError
from factkit.files.downloads import Unavailable
from factkit.inference.splits import read_split, score_submission
from factkit_plugins.readers.arct import ArctReader

HEADER = ["#id", "warrant0", "warrant1", "correctLabelW0orW1", "reason", "claim", "debateTitle", "debateInfo"]
ROWS = [
    [
        "a",
        '"Wet" streets are slippery',
        "rain dries",
        "0",
        'It rains, "hard',
        "Skip the café",
        "Out?",
        "Ask.",
    ],
    ["b", "cats bark", "cats purr", "1", "It is a cat.", "It purrs", "Pets", ""],
]
FIRST = Example(
    id="a",
    claim="Skip the café",
    evidence=(Evidence('It rains, "hard', id="reason"),),
    label="0",
    choices=('"Wet" streets are slippery', "rain dries"),
)


def write(path, rows):
    path.write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")
    return path


@pytest.fixture
def labelled(tmp_path):
    return write(tmp_path / "dev.txt", [HEADER, *ROWS])


@pytest.fixture
def unlabelled(tmp_path):
    return write(tmp_path / "test.txt", [row[:3] + row[4:] for row in [HEADER, *ROWS]])


def test_quotation_marks_are_text(labelled):
    assert next(ArctReader().read(labelled)) == FIRST


def test_columns_in_any_order_and_case_with_csv_quoting(labelled, tmp_path):
    other = tmp_path / "other.csv"
    with other.open("w", encoding="utf-8", newline="") as stream:
        header = [name.upper().lstrip("#") for name in HEADER]
        csv.writer(stream, delimiter="\t").writerows([*row[::-1], "extra"] for row in [header, *ROWS])
    assert list(ArctReader().read(other)) == list(ArctReader().read(labelled))


def test_bom_crlf_blank_lines_and_decomposed_accents(labelled, tmp_path):
    text = labelled.read_text(encoding="utf-8").replace("\n", "\r\n\r\n").replace("é", "e\u0301")
    (saved := tmp_path / "saved.txt").write_bytes(text.encode("utf-8-sig"))
    assert list(ArctReader().read(saved)) == list(ArctReader().read(labelled))


@pytest.mark.parametrize(
    ("context", "titles"), [("title", ["Out?", "Pets"]), ("title+description", ["Out? Ask", "Pets"])]
)
def test_the_debate_is_optional_context(labelled, context, titles):
    assert [example.evidence[0].title for example in ArctReader(context=context).read(labelled)] == titles


def test_a_label_file_is_joined_by_id(labelled, unlabelled, tmp_path):
    truth = write(tmp_path / "truth.txt", [["# a comment"], ["#id", "label"], ["b   1"], [], ["a", "0"]])
    assert list(ArctReader(str(truth)).read_labelled(unlabelled)) == list(ArctReader().read(labelled))


def test_a_label_file_from_a_spreadsheet(labelled, unlabelled, tmp_path):
    (truth := tmp_path / "truth.csv").write_text('ID;Label;\n"a";"0";\n;;\nb;1.0;\n')
    assert list(ArctReader(str(truth)).read_labelled(unlabelled)) == list(ArctReader().read(labelled))


def test_the_label_file_is_fetched_only_when_needed(labelled, unlabelled):
    reader = ArctReader(Unavailable("ask the organisers"))
    assert next(reader.read(unlabelled)) == replace(FIRST, label=None)
    assert next(reader.read_labelled(labelled)) == FIRST
    with pytest.raises(FactkitError, match="ask the organisers"):
        list(reader.read_labelled(unlabelled))


def test_missing_labels_are_explained(unlabelled, tmp_path):
    with pytest.raises(FactkitError, match="option 'labels'"):
        list(ArctReader().read_labelled(unlabelled))
    truth = write(tmp_path / "truth.txt", [["a", "0"]])
    with pytest.raises(FactkitError, match=r"test.txt, line 3: .* no label for id b in .*truth.txt"):
        list(ArctReader(str(truth)).read_labelled(unlabelled))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (ROWS, "line 1: no column is headed 'claim'.* an ARCT file has the columns warrant0"),
        ([HEADER[2:]], "line 1: the header lacks warrant0"),
        ([[*HEADER, "Claim"]], "line 1: the header names claim twice"),
        ([HEADER, ROWS[0], ROWS[1][:-1]], "line 3: 7 cells under 8 headers"),
        ([HEADER, [*ROWS[0][:3], "2", *ROWS[0][4:]]], "line 2: unknown label '2'"),
        ([HEADER, ["a", " ", *ROWS[0][2:]]], "line 2: the column warrant0 is empty"),
    ],
)
def test_mistakes_name_their_line(tmp_path, rows, message):
    with pytest.raises(FactkitError, match=f"bad.txt, {message}"):
        list(ArctReader().read(write(tmp_path / "bad.txt", rows)))


def test_a_submission_is_written_and_scored(labelled, tmp_path):
    reader = ArctReader()
    lines = list(reader.write_submission([{"id": "b", "label": "1"}, {"id": "a", "label": "1"}]))
    assert lines == ["#id\tcorrectLabelW0orW1", "b\t1", "a\t1"]
    submission = write(tmp_path / "answer.txt", [[line] for line in lines])
    assert score_submission(reader, labelled, submission)["accuracy"] == 0.5


@pytest.mark.parametrize("prediction", [{"id": "a", "label": "SUPPORTS"}, {"id": "#1", "label": "0"}])
def test_a_submission_that_could_not_be_read_back_is_refused(prediction):
    with pytest.raises(FactkitError, match="the arct format needs"):
        list(ArctReader().write_submission([prediction]))


@pytest.mark.parametrize(("row", "message"), [(["b"], "expected an id"), (["a", "1"], "a second label")])
def test_mistakes_in_a_submission_name_their_line(tmp_path, row, message):
    with pytest.raises(FactkitError, match=f"line 2: {message}"):
        list(ArctReader().read_submission(write(tmp_path / "answer.txt", [["a", "0"], row])))


def test_the_official_files(data_folder):
    folder = data_folder / "arct"
    reader = ArctReader(str(folder / "truth.txt"), "title+description")
    names = ("train-full.txt", "dev-full.txt", "test-only-data.txt", "dev-adv-negated.csv")
    train, dev, test, adversarial = (read_split(reader, folder / name, reader.task) for name in names)
    assert [len(split) for split in (train, dev, test, adversarial)] == [1210, 316, 444, 632]
    assert adversarial[:316] == dev
