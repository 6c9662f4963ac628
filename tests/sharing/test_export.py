import pytest
from pytest import approx
from support import make_checkpoint, toy_records

import factkit

RECORD = {"claim": "The lamp is [SEP] red.", "evidence": ["The lamp is not red."]}


def assert_same(run, folder):
    from transformers import pipeline

    check = pipeline("text-classification", model=str(folder), top_k=None)
    found = check({"text": RECORD["evidence"][0], "text_pair": RECORD["claim"]})
    expected = run.predict(RECORD)[0]["probabilities"]
    assert {item["label"]: item["score"] for item in found} == approx(expected, abs=1e-5)


@pytest.mark.parametrize(("family", "aggregator"), [("deberta-v2", "pair"), ("roberta", "attention")])
def test_a_trained_head_and_new_labels_are_folded_in(family, aggregator, tmp_path, caplog):
    encoder = {"type": "transformer-xh", "backbone": make_checkpoint(tmp_path / "nli", family), "hops": 0}
    records = [item | {"label": "yes" if item["label"] == "SUPPORTS" else "no"} for item in toy_records()]
    config = {
        "data": {"reader": {"type": "jsonl", "labels": ["yes", "no"]}, "train": records, "dev": records},
        "model": {"encoder": encoder | {"keep_head": True}, "aggregator": aggregator},
        "trainer": {"epochs": 1, "pretrained_lr": 1e-3},
    }
    run = factkit.train(config, tmp_path / "run")
    assert_same(run, factkit.export(run.path, tmp_path / "plain"))
    assert "only on a single sentence" in caplog.text
    assert "only on a single sentence" in (tmp_path / "plain/README.md").read_text()


def test_a_checkpoint_with_two_labels_gets_the_three_verdicts(tmp_path, cli):
    checker = make_checkpoint(tmp_path / "checker", "bert", ["unsupported", "supported"])
    assert cli("export", checker, "-o", tmp_path / "plain").exit_code == 0
    assert_same(factkit.load(checker), tmp_path / "plain")
    assert "already exists" in cli("export", checker, "-o", tmp_path / "plain").stderr


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({}, "has a topic model"),
        ({"model.topics": None}, "'capsule' is no linear classifier"),
        ({"model.topics": None, "model.aggregator": "max"}, "`hops: 0`"),
    ],
)
def test_any_other_run_is_refused_and_leaves_nothing(changes, cause, tiny_config, cli, tmp_path):
    run = factkit.train(tiny_config, tmp_path / "run", overrides=changes | {"trainer.max_examples": 3})
    result = cli("export", run.path, "-o", tmp_path / "plain")
    assert result.exit_code == 2 and cause in result.stderr
    assert list(tmp_path.iterdir()) == [run.path]
