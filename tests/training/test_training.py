import json
import subprocess
import sys
import time
from dataclasses import replace

import pytest
import torch
from pytest import approx
from safetensors.torch import load_file
from support import toy_records, write_jsonl

import factkit
from factkit import Example, FactkitError
from factkit.files.cache import sole_writer
from factkit.training import trainer
from factkit.training.calibration import fit_temperature, with_temperature


@pytest.fixture
def train(tiny_config, tmp_path):
    def run(name, settings=(), **options):
        return factkit.train(tiny_config, tmp_path / name, overrides=settings, **options)

    return run


def weights(run):
    return load_file(run.path / "model.safetensors")


def same_weights(first, second, tolerance=0.0):
    others = weights(second)
    return all(
        torch.allclose(a.float(), others[name].float(), 0, tolerance) for name, a in weights(first).items()
    )


def history(run):
    return json.loads((run.path / "history.json").read_text())


def test_the_seed_decides_the_result(train, tiny_run):
    assert same_weights(tiny_run, train("same"))
    assert not same_weights(tiny_run, train("other", {"seed": 14}))


def test_resume_after_a_kill_gives_the_weights_of_an_unbroken_run(train, tiny_config, tmp_path):
    tiny_config["trainer"] |= {"epochs": 6, "batch_size": 2, "checkpoint_seconds": 0}
    (config := tmp_path / "config.jsonnet").write_text(json.dumps(tiny_config))
    folder = tmp_path / "killed"
    command = [sys.executable, "-m", "factkit", "train", config, "-o", folder]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("Epoch 2"))
        time.sleep(0.1)  # Into the next epoch.
        process.kill()
    assert (folder / "resume.pt").exists() and not (folder / "metrics.json").exists()

    with pytest.raises(FactkitError, match="--resume"):
        train("killed")
    with pytest.raises(FactkitError, match=r"differs at trainer\.lr"):
        train("killed", {"trainer.lr": 0.5}, resume=True)
    with pytest.MonkeyPatch.context() as patch:
        steps, step = [], trainer.Trainer.step
        patch.setattr(trainer.Trainer, "step", lambda *args: steps.append(step(*args)))
        resumed = train("killed", resume=True)
    unbroken = train("unbroken", resume=True)
    assert 0 < len(steps) <= 4 * 9
    assert same_weights(resumed, unbroken)
    assert history(resumed) == history(unbroken)
    assert not (folder / "resume.pt").exists()


def test_resume_refuses_changed_data(train, tmp_path, monkeypatch):
    settings = {"data.train": write_jsonl(tmp_path / "train.jsonl", toy_records())}
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr("factkit.training.run_writer.RunWriter.finish", lambda *_: sys.exit())
        train("run", settings)
    write_jsonl(tmp_path / "train.jsonl", toy_records()[1:])
    with pytest.raises(FactkitError, match="data has changed"):
        train("run", settings, resume=True)


def test_a_finished_run_is_never_overwritten_unasked(train, tiny_run):
    run = train("run")
    with pytest.raises(FactkitError, match="finished run"):
        train("run", {"seed": 1})
    with pytest.raises(FactkitError, match="cannot read"):
        train("run", {"data.train": "missing.jsonl"}, overwrite=True)
    assert same_weights(train("run", resume=True), tiny_run)
    (run.path / "notes.txt").write_text("mine")
    assert not same_weights(train("run", {"seed": 1}, overwrite=True), tiny_run)
    assert (run.path / "notes.txt").read_text() == "mine"


def test_a_folder_that_is_foreign_or_in_use_is_refused(train, tmp_path):
    write_jsonl(tmp_path / "mine" / "config.json", [{}])
    write_jsonl(tmp_path / "mine" / "run.json", [{}])
    with pytest.raises(FactkitError, match="is not a run"):
        train("mine", overwrite=True)
    with sole_writer(tmp_path / "busy"), pytest.raises(FactkitError, match="another process"):
        train("busy")


def test_accumulation_equals_a_larger_batch(train, monkeypatch):
    monkeypatch.setattr(
        "factkit.modeling.model.Model.train", lambda self, mode=True: torch.nn.Module.train(self, False)
    )
    large = train("large", {"trainer.batch_size": 8, "trainer.epochs": 3})
    accumulated = train("small", {"trainer.batch_size": 2, "trainer.accumulation": 4, "trainer.epochs": 3})
    assert [epoch["loss"] for epoch in history(accumulated)] == approx(
        [e["loss"] for e in history(large)], rel=1e-3
    )


@pytest.mark.parametrize(
    ("settings", "trained"),
    [({}, {0, 1}), ({"trainer.trained_layers": 1}, {1}), ({"trainer.pretrained_lr": 0}, set())],
)
def test_which_pretrained_layers_move(train, tiny_backbone, settings, trained):
    before, after = load_file(f"{tiny_backbone}/model.safetensors"), weights(train("run", settings))
    name = "encoder.layer.{}.output.dense.weight".format
    moved = {
        i for i in (0, 1) if not before[f"bert.{name(i)}"].equal(after[f"encoder.checkpoint.model.{name(i)}"])
    }
    assert moved == trained


def test_rates_warm_up_and_decay(train, monkeypatch):
    rates, step = [], trainer.Trainer.step

    def record(self, items):
        step(self, items)
        rates.append(max(group["lr"] for group in self.optimizer.param_groups))

    monkeypatch.setattr(trainer.Trainer, "step", record)
    train("run", {"trainer.epochs": 2, "trainer.warmup": 0.34, "trainer.lr": 0.04})
    assert rates == approx([0.02, 0.04, 0.04, 0.03, 0.02, 0.01])


@pytest.mark.parametrize("label", ["SUPPORTS", "REFUTES"])
def test_class_weights_tilt_the_verdicts(train, label):
    run = train("run", {"trainer.class_weights": {label: 100}, "trainer.epochs": 4, "data.dev": None})
    assert {prediction["label"] for prediction in run.predict(toy_records())} == {label}


def test_early_stopping_keeps_the_best_epoch(train, monkeypatch):
    settings = {"trainer.schedule": "constant", "trainer.warmup": 0, "trainer.monitor": "macro_f1"}
    two_epochs = train("two", settings | {"trainer.epochs": 2, "data.dev": None})
    scores = iter([0.2, 0.6, 0.5, 0.6, 0.6])  # Four epochs, and the report.
    monkeypatch.setattr(
        factkit.Reader,
        "metrics",
        lambda _, examples, predictions: {"macro_f1": next(scores) if predictions[0]["evidence"] else 0.0},
    )
    stopped = train("stopped", settings | {"trainer.epochs": 9, "trainer.patience": 2})
    assert (len(history(stopped)), stopped.metrics["train"]["kept_epoch"]) == (4, 2)
    assert weights(stopped)["aggregator.W.weight"].equal(weights(two_epochs)["aggregator.W.weight"])


def test_caps_and_bf16(train, toy_file):
    settings = {"trainer.max_examples": 7, "trainer.max_eval_examples": 5, "data.test": toy_file}
    half, full = train("bf16", settings | {"trainer.precision": "bf16"}), train("fp32", settings)
    assert {name: split["count"] for name, split in half.metrics.items()} == {"train": 7, "dev": 5, "test": 5}
    assert history(half)[0]["loss"] == approx(history(full)[0]["loss"], rel=0.1)
    assert not same_weights(half, full)


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([], "holds no examples"),
        ([{"claim": "a"}], "example 1 .* no label"),
        ([{"id": 1, "claim": "a", "label": "nei"}, {"id": "1", "claim": "b", "label": "nei"}], "the same id"),
        ([{"claim": "a", "label": "maybe"}], "line 1: unknown label 'maybe'"),
    ],
)
def test_a_bad_split_stops_training_before_it_starts(train, tmp_path, records, message):
    with pytest.raises(FactkitError, match=message):
        train("run", {"data.test": write_jsonl(tmp_path / "bad.jsonl", records)})
    assert not (tmp_path / "run").exists()


def test_an_unknown_metric_and_a_diverging_loss_are_named(train):
    with pytest.raises(FactkitError, match="did you mean 'macro_f1'"):
        train("run", {"trainer.monitor": "macro-f1"})
    with pytest.raises(FactkitError, match="the loss is nan"):
        train("run", {"trainer.lr": 1e30})


def test_calibration_brings_confidence_to_accuracy():
    prediction = {"probabilities": {"yes": 0.99, "no": 0.01}}
    example = Example("1", "claim", label="yes")
    examples = [example] * 700 + [replace(example, label="no")] * 300
    temperature = fit_temperature([[example.label] for example in examples], [prediction] * 1000)
    assert with_temperature(prediction, temperature)["probabilities"]["yes"] == approx(0.7, abs=0.002)


def test_hops_still_learn_over_a_frozen_backbone(train):
    merge = weights(train("run", {"trainer.pretrained_lr": 0}))["encoder.hop_layers.0.merge.weight"]
    assert merge[:, merge.shape[0] :].any()
