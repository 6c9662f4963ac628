"""DataFrames, data sets and Parquet give what a file of the same records gives."""

import json

import datasets
import pandas
import pyarrow
import pytest
from support import toy_records, write_jsonl

import factkit
from factkit import FactkitError, Reader

RECORDS = [
    item
    | {
        "evidence": [part if isinstance(part, str) else part["text"] for part in item["evidence"]],
        "gold": None,
    }
    for item in toy_records()
]
FORMS = {
    "frame": pandas.DataFrame,
    "data set": datasets.Dataset.from_list,
    "arrow": pyarrow.Table.from_pylist,
}
NLI = {
    "premise": ["It is red.", "It is old."],
    "hypothesis": ["It is blue.", "It is new."],
    "gold_label": [2, -1],
}
LABEL_MAP = {"entailment": "SUPPORTS", "neutral": "NEI", "contradiction": "REFUTES"}
READERS = [
    {"type": "jsonl", "columns": {"claim": "hypothesis", "evidence": "premise", "label": "gold_label"}},
    {
        "type": "csv",
        "claim_column": "hypothesis",
        "evidence_columns": "premise",
        "label_column": "gold_label",
    },
]


def config(train, reader="jsonl"):
    model = {"encoder": "text-hash", "aggregator": "mean"}
    return {
        "data": {"reader": reader, "train": train, "dev": train},
        "model": model,
        "trainer": {"epochs": 1},
    }


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return write_jsonl(tmp_path_factory.mktemp("records") / "claims.jsonl", RECORDS)


@pytest.fixture(scope="module")
def run(file):
    return factkit.train(config(file), file.parent / "run")


@pytest.mark.parametrize("form", [*FORMS.values(), list], ids=[*FORMS, "list"])
def test_a_table_equals_its_file(form, run, file, tmp_path):
    table = form(RECORDS)
    assert run.predict(table) == run.predict(RECORDS)
    assert run.evaluate(table) == run.evaluate(file)
    assert factkit.train(config(table), tmp_path / "run").metrics == run.metrics


def test_audit_and_verify_take_a_frame(run, file, literal):
    frame = pandas.DataFrame(RECORDS)
    assert factkit.audit(config(frame)) == factkit.audit(config(file))
    verifier = factkit.Verifier(model=literal)
    assert verifier.verify(frame) == verifier.verify(RECORDS)
    assert verifier.evaluate(frame) == verifier.evaluate(file)
    answers = [{"answer": "The lamp is red.", "context": ["The lamp is red."]}]
    assert list(verifier.verify_answers(pandas.DataFrame(answers))) == list(verifier.verify_answers(answers))


def test_the_command_line_reads_parquet(run, file, literal, cli, tmp_path):
    pandas.DataFrame(RECORDS).to_parquet(parquet := tmp_path / "claims.parquet")
    for command in (["predict", run.path], ["verify", "--model", literal, "--json", "--claims"]):
        assert cli(*command, parquet).stdout == cli(*command, file).stdout != ""
    parquet.write_bytes(parquet.read_bytes()[:-9])
    assert f"cannot read {parquet} as Parquet" in cli("predict", run.path, parquet).stderr


@pytest.mark.parametrize("spec", READERS, ids=lambda spec: spec["type"])
def test_a_column_map_and_a_data_sets_class_names(spec, tmp_path):
    classes = datasets.ClassLabel(names=list(LABEL_MAP))
    data = datasets.Dataset.from_dict(NLI).cast_column("gold_label", classes)
    data.to_parquet(parquet := tmp_path / "nli.parquet")
    reader = {**spec, "label_map": LABEL_MAP}
    found = [(item.claim, item.evidence[0].text, item.label) for item in Reader.create(reader).read(parquet)]
    assert found == [("It is blue.", "It is red.", "REFUTES"), ("It is new.", "It is old.", None)]
    run = factkit.train(config(data.select([0]), reader), tmp_path / "run")
    assert run.predict(data) == run.predict([{"claim": claim, "evidence": text} for claim, text, _ in found])
    with pytest.raises(FactkitError, match="'hypothesis'"):
        list(Reader.create(reader).read(without_claims(tmp_path)))


def without_claims(folder):
    pandas.DataFrame({"premise": ["It is red."]}).to_parquet(folder / "other.parquet")
    return folder / "other.parquet"


def test_a_run_of_another_reader_reads_native_frames_and_its_own(run):
    native, fever = pandas.DataFrame(toy_records()), factkit.load(run.path, reader="fever")
    assert (
        fever.predict(native) == factkit.load(run.path, reader="csv").predict(native) == run.predict(native)
    )
    [found] = fever.predict(pandas.DataFrame([{"claim": "c", "evidence": [["Page", 3, "Text.", 1.0]]}]))
    assert found["evidence"][0]["id"] == "Page:3"


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pandas.DataFrame({"claim": ["a", None], "label": "NEI"}), "row 2: 'claim' must be text, found None"),
        (pandas.DataFrame([["a", "b"]], columns=["claim", "claim"]), "two columns are named 'claim'"),
        (datasets.DatasetDict(train=datasets.Dataset.from_list(RECORDS)), "give one of them: train"),
        (["a claim"], "row 1: expected a record"),
    ],
)
def test_a_bad_table_is_named_by_its_row(run, table, message, tmp_path):
    with pytest.raises(FactkitError, match=f"the table.*{message}"):
        run.evaluate(table)
    with pytest.raises(FactkitError, match=f"train.*{message}"):
        factkit.train(config(table), tmp_path / "run")


def test_results_become_a_frame_with_the_inputs_index_and_show_text_as_text(run):
    frame = pandas.DataFrame({"claim": ["<b>Bold</b>", "Plain"], "evidence": [["<i>"], None]}, index=[7, 3])
    results = run.predict(frame)
    table = results.to_pandas()
    assert table.loc[7, "cited"] == "<i>" and table.loc[3, "claim"] == "Plain"
    assert table["p(REFUTES)"].tolist() == [item["probabilities"]["REFUTES"] for item in results]
    assert "&lt;b&gt;Bold" in results._repr_html_() and "<i>" not in results._repr_html_()
    assert json.loads(json.dumps(results)) == results
