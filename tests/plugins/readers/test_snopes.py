import csv
import json

import pytest
from support import write_jsonl

import factkit
from factkit import Evidence, FactkitError, Reader, Retriever
from factkit.data import Query


def row(number, url, claim, verdict, snippet, gold="no_evidence"):
    return [number, "", "", url, "", "", claim, verdict, "", snippet, "THE ARTICLE", "agree", gold]


@pytest.fixture
def raw_csv(tmp_path):
    with (path := tmp_path / "snopes.csv").open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file).writerows(
            [
                [f"column {i}" for i in range(13)],
                row(1, "u", 'A "big", cat', "Mostly False", "0_{No {big}\ncat.} 1_{<p>A dog.</p>}", "x_1"),
                row(2, "v", "A ghost", "legend", "0_{Boo.}"),
                row(3, "u", 'A "big", cat', "Mostly False", "0_{-LRB-Really-RRB-}"),
                row(4, "w", "A fish", "undetermined", "0_{Maybe.}"),
                row(5, "x", "A bird", "true", ""),
            ]
        )
    return path


def test_the_raw_csv_merges_snippets_and_verdicts_and_counts_what_it_drops(raw_csv, caplog):
    reader = Reader.create("snopes")
    cat, fish, bird = reader.read_labelled(raw_csv)
    assert [example.label for example in (cat, fish, bird)] == ["REFUTES", "NOT ENOUGH INFO", "SUPPORTS"]
    expected = {"u_0:0": "No {big} cat.", "u_0:1": "A dog.", "u_1:0": "(Really)"}
    assert ({item.id: item.text for item in cat.evidence}, cat.gold) == (expected, (("u_0:1",),))
    assert "dropped 1 claim(s) with other verdicts: legend 1" in caplog.text
    assert [example.id for example in reader.read(raw_csv)] == ["1", "2", "4", "5"]
    assert "THE ARTICLE" not in str(list(reader.read_corpus(raw_csv)))


def test_a_short_row_is_named(raw_csv):
    raw_csv.write_bytes(raw_csv.read_bytes() + b"6,too,few\r\n")
    with pytest.raises(FactkitError, match="line 8: expected 13 columns"):
        list(Reader.create("snopes").read(raw_csv))


@pytest.mark.parametrize(
    ("added", "message"),
    [
        (row(6, "w", "A fish", "true", "0_{Yes.}"), "the verdict is 'true', but 'undetermined' at .*line 6"),
        (row(6, "y", "A cow", "true", "0_{Yes.}")[::-1], "column 10 is no snippet"),
    ],
)
def test_a_row_that_contradicts_the_others_is_named(raw_csv, added, message):
    raw_csv.write_bytes(raw_csv.read_bytes() + ",".join(map(str, added)).encode())
    with pytest.raises(FactkitError, match=f"line 8: {message}"):
        list(Reader.create("snopes").read(raw_csv))


@pytest.fixture
def index(tmp_path):
    pages = {
        "http://a_0": {"lines": ["", "<p>Cats purr -LRB-often-RRB-.", "Taxes rose."], "stance": "agree"},
        "http://b_0": {"lines": ["Cats purr loudly.", "Cats sleep."], "stance": "refute"},
        "http://c_0": {"lines": ["Rockets fly."], "stance": "agree"},
    }
    (tmp_path / "pages.json").write_text(json.dumps(pages))
    return factkit.build_index(tmp_path / "pages.json", tmp_path / "index", Reader.create("snopes"))


def test_candidates_come_from_the_listed_pages_and_never_from_predicted_evidence(index, tmp_path):
    record = {"id": 1, "claim": "Cats purr loudly", "label": "SUPPORTS", "predicted_pages": ["http://a_0"]}
    record |= {"evidence": [[["http://b_0", 0]], []], "predicted_evidence": [["http://b_0", 0]]}
    [example] = Reader.create("snopes").read(write_jsonl(tmp_path / "dev.jsonl", [record]))
    assert (example.evidence, example.gold) == (None, (("http://b_0:0",),))
    [hits] = Retriever.create("tfidf").retrieve([example.query], index)
    expected = [Evidence("Cats purr (often).", id="http://a_0:1"), Evidence("Taxes rose.", id="http://a_0:2")]
    assert [hit.evidence for hit in hits] == expected


def test_tfidf_takes_documents_first_and_then_their_sentences(index):
    queries = [Query("Cats purr loudly"), Query("Unheard of"), Query("Cats", documents=("absent",))]
    found = Retriever.create({"type": "tfidf", "documents": 1}).retrieve(queries, index)
    assert [[hit.evidence.id for hit in hits] for hits in found] == [["http://b_0:0", "http://b_0:1"], [], []]


def test_both_f1_definitions():
    examples = [factkit.Example(str(i), "c", label=label) for i, label in enumerate("SSSR")]
    predictions = [{"label": label, "probabilities": {}, "evidence": []} for label in "SRRR"]
    metrics = Reader.create("snopes").metrics(examples, predictions)
    names = ("macro_precision", "macro_recall", "macro_f1", "harmonic_f1")
    assert [metrics[name] for name in names] == pytest.approx([2 / 3, 2 / 3, 0.5, 2 / 3])


def test_the_real_layout(data_folder):
    examples = list(Reader.create("snopes").read_labelled(data_folder / "snopes/snopes.dev.jsonl"))
    assert len(examples) == 445 and all(example.documents for example in examples)


def test_other_verdicts_in_json_lines_are_dropped_and_counted(tmp_path, caplog):
    file = write_jsonl(
        tmp_path / "a.jsonl", [{"claim": "c", "label": label} for label in ("scam", "Mixture", "REFUTES")]
    )
    assert [example.label for example in Reader.create("snopes").read_labelled(file)] == [
        "NOT ENOUGH INFO",
        "REFUTES",
    ]
    assert "scam 1" in caplog.text


def test_the_crawlers_csv_is_read_by_its_headings(tmp_path):
    headings = (
        "Snopes URL,Commoncrawl URL,Offset,Length,Category,SubCategory,Headline,Description,Source,Claim,"
        "Truthfulness,Evidence,Origin,Snippets,Stance,Evidence_Sentences"
    )
    start = ["u", "c", 1, 2, "", "", "", "", "", "A cat", "mostly false", "<p>No.</p>", "THE ARTICLE"]
    with (path := tmp_path / "Corpus2_annotated.csv").open("w", newline="") as file:
        rows = [[*start, " 0_{No.} 1_{A dog.}", "refute", "x_1"], [*start, " 0_{Really.}", " ", " "]]
        csv.writer(file).writerows([headings.split(","), *rows])
    [cat] = Reader.create("snopes").read_labelled(path)
    assert (cat.id, cat.claim, cat.label, cat.gold) == ("1", "A cat", "REFUTES", (("u_0:1",),))
    assert [item.text for item in cat.evidence] == ["No.", "A dog.", "Really."]
