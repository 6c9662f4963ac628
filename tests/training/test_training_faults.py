"""Kills, Ctrl-C, full disks, NaN, rivals and a dead model hub, each against a real process."""

import json
import shutil
import signal
import socket
import sys
from multiprocessing import forkserver
from pathlib import Path

import pytest

import factkit
from factkit import FactkitError

if sys.platform == "win32":
    pytest.skip("needs fork, and POSIX signals and limits", allow_module_level=True)

from children import (
    CONTEXT,
    PRELOADED,
    Child,
    fill_disk,
    forbid_sleep,
    poison_weights,
    stop_at_call,
    stop_at_file,
)

STEP = "factkit.training.trainer.Trainer.step"  # There are three in each of two epochs.
UPDATE = "torch.optim.AdamW.zero_grad"  # Inside a step: the weights have moved, but the count has not.
PREDICT = "factkit.training.stages._predict"
SAVE = "factkit.training.trainer.write_state"
FINISH = "factkit.training.run_writer.RunWriter.finish"
SAVE_WEIGHTS = "factkit.training.run_writer.save_model"
BERT = "model.encoder={{type: 'transformer-xh', backbone: '{}', hops: 1}}".format
LDA = "model.topics={type: 'lda', num_topics: 3, passes: 1}"


@pytest.fixture(scope="module", autouse=True)
def model_cache(tmp_path_factory):
    """Every child has this model cache, and a hub that refuses connections."""
    home = tmp_path_factory.mktemp("huggingface")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{closed.getsockname()[1]}")
            patch.setenv("HF_HOME", str(home))
            patch.setenv("HF_HUB_CACHE", str(home / "hub"))
            patch.setenv("no_proxy", "127.0.0.1")
            patch.delenv("HF_HUB_OFFLINE", raising=False)
            CONTEXT.set_forkserver_preload(PRELOADED)
            forkserver.ensure_running()
        yield home / "hub"


class Training:
    def __init__(self, folder, toy_file):
        self.run, self.config, self.children = folder / "run", folder / "config.jsonnet", []
        config = {
            "data": {"reader": "jsonl", "train": str(toy_file), "dev": str(toy_file)},
            "model": {"encoder": "text-hash", "aggregator": "attention"},
            "trainer": {"epochs": 2, "batch_size": 6, "lr": 0.05, "device": "cpu"},
        }
        self.config.write_text(json.dumps(config))

    def start(self, *faults, flags=(), **environment):
        self.children.append(Child(["train", self.config, "-o", self.run, *flags], *faults, **environment))
        return self.children[-1]

    def complete(self, *overrides):
        factkit.train(self.config, self.run, overrides=overrides, resume=True)
        return contents(self.run)


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def training(tmp_path, toy_file):
    yield (training := Training(tmp_path, toy_file))
    for child in training.children:
        child.process.kill()


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory, toy_file):
    """Every file of a run that met no fault."""
    return Training(tmp_path_factory.mktemp("unbroken"), toy_file).complete()


@pytest.fixture
def earlier(training):
    """The files of another finished run, in the folder that the training will overwrite."""
    return training.complete("seed=1", f"data.test={json.loads(training.config.read_text())['data']['dev']}")


@pytest.mark.parametrize(
    ("moment", "resumed_step"),
    [
        pytest.param((stop_at_file, "os.rename", "run.json.partial"), None, id="before the manifest"),
        pytest.param((stop_at_file, "os.rename", "config.json.partial"), None, id="before the config"),
        pytest.param((stop_at_call, STEP, 2), None, id="before the first checkpoint"),
        pytest.param((stop_at_call, STEP, 4), 3, id="between epochs"),
        pytest.param((stop_at_file, "os.rename", "resume.pt.partial", 2), 3, id="writing a checkpoint"),
        pytest.param((stop_at_file, "os.rename", "model.safetensors"), 6, id="writing the weights"),
        pytest.param((stop_at_file, "os.rename", "metrics.json.partial"), 6, id="writing the metrics"),
    ],
)
def test_a_killed_run_does_not_open_and_resumes_to_the_same_files(
    training, unbroken, cli, moment, resumed_step
):
    training.start(moment).kill()
    with pytest.raises(FactkitError, match=r"unfinished|neither a run"):
        factkit.load(training.run)
    log = cli("train", training.config, "-o", training.run, "--resume").stderr
    assert f"Resuming after step {resumed_step}" in log if resumed_step else "Resuming" not in log
    assert contents(training.run) == unbroken


def test_a_kill_at_the_very_end_leaves_a_finished_run(training, unbroken):
    training.start((stop_at_call, "factkit.training.run_writer.RunWriter._remove_leftovers")).kill()
    assert factkit.load(training.run).metrics["dev"]["count"] == 18
    assert training.complete() == unbroken


@pytest.mark.parametrize(("target", "call"), [(SAVE, 2), (SAVE_WEIGHTS, 1)])
def test_death_halfway_through_a_file(training, unbroken, target, call):
    assert training.start((fill_disk, target, call, 300, True)).finish()[0] == -signal.SIGXFSZ
    assert (training.run / "resume.pt").exists()
    assert training.complete() == unbroken


@pytest.mark.parametrize(("target", "call", "name"), [(SAVE, 2, "resume.pt"), (SAVE_WEIGHTS, 1, "model")])
def test_a_full_disk_is_named_and_loses_no_checkpoint(training, unbroken, target, call, name):
    code, errors = training.start((fill_disk, target, call, 300)).finish()
    assert code == 2 and f"cannot write {training.run / name}" in errors
    assert "File too large" in errors and "continue with --resume" in errors
    assert not list(training.run.glob("*.partial"))
    assert training.complete() == unbroken


def test_a_disk_that_fills_under_the_tokenizer_is_named(training, tiny_backbone):
    child = training.start((fill_disk, FINISH, 1, 2000), flags=["--set", BERT(tiny_backbone)])
    code, errors = child.finish()
    assert code == 2 and f"cannot write {training.run / 'encoder'}: File too large" in errors


@pytest.mark.parametrize(
    ("moment", "step"), [((stop_at_call, UPDATE, 2), 2), ((stop_at_call, PREDICT, 1), 3)], ids=["step", "dev"]
)
def test_ctrl_c_saves_every_step_taken(training, unbroken, cli, moment, step):
    (child := training.start(moment)).send(signal.SIGINT)
    code, errors = child.finish()
    assert code == 130 and errors.endswith("continue with --resume\nInterrupted.\n")
    assert f"after step {step}" in cli("train", training.config, "-o", training.run, "--resume").stderr
    assert contents(training.run) == unbroken


def test_nan_keeps_the_best_epoch_for_resume_to_finish_with(training, cli):
    code, errors = training.start((poison_weights, STEP, 5)).finish()
    assert code == 2 and "the loss is nan at step 5" in errors and "epoch 1 by --resume" in errors
    metrics = json.loads(training.complete()["metrics.json"])
    [epoch] = json.loads((training.run / "history.json").read_text())
    assert metrics["train"]["stopped_because"] == "the loss is nan at step 5"
    assert metrics["dev"]["accuracy"] == epoch["dev"]["accuracy"]


@pytest.mark.parametrize("settings", [["trainer.lr=1e39", "data.dev=null"], ["trainer.lr=1e37"]])
def test_a_last_step_that_diverges_gives_no_run(training, settings):
    with pytest.raises(FactkitError, match=r"(not finite|nan) after epoch 1; lower the rates$"):
        training.complete("trainer.epochs=1", "trainer.batch_size=18", *settings)
    assert not (training.run / "metrics.json").exists()


def test_overwriting_keeps_the_earlier_run_through_nan_and_a_kill(training, earlier, unbroken):
    assert training.start((poison_weights, STEP, 2), flags=["--overwrite"]).finish()[0] == 2
    assert contents(training.run).items() >= earlier.items()
    training.start((stop_at_file, "os.rename", "metrics.json.partial"), flags=["--overwrite"]).kill()
    assert contents(training.run).items() >= earlier.items()
    assert training.complete() == unbroken


@pytest.mark.parametrize(
    ("event", "name"),
    [("os.remove", "run/history.json"), ("os.rename", "next.partial/model.safetensors")],
    ids=["clearing the earlier run", "moving the new one in"],
)
def test_a_kill_while_one_run_replaces_another(training, earlier, unbroken, cli, event, name):
    training.start((stop_at_file, event, name), flags=["--overwrite"]).kill()
    with pytest.raises(FactkitError, match="unfinished"):
        factkit.load(training.run)
    assert "already finished" in cli("train", training.config, "-o", training.run, "--resume").stderr
    assert contents(training.run) == unbroken


def test_a_second_process_on_one_output_is_turned_away(training, unbroken, tmp_path):
    first = training.start((stop_at_call, STEP, 4))
    for environment in ({}, {"FACTKIT_CACHE": str(tmp_path / "other")}):
        code, errors = training.start(flags=["--overwrite"], **environment).finish()
        assert code == 2 and f"another process is writing {training.run}" in errors
    assert first.finish()[0] == 0
    assert contents(training.run) == unbroken


def test_the_cache_outlives_a_killed_writer_a_full_disk_and_damage(training, tmp_path, monkeypatch):
    monkeypatch.setenv("FACTKIT_CACHE", str(cache := tmp_path / "cache"))
    flags = ["--set", LDA, "--overwrite"]
    first = training.start((stop_at_file, "open", "lda.safetensors"), flags=flags)
    training.run = tmp_path / "second"
    second = training.start((stop_at_call, "time.sleep"), flags=flags)  # It waits for the first's lock.
    first.kill()
    code, errors = second.finish()
    assert code == 0 and "Fitting topics" in errors
    expected = contents(training.run)

    [store] = cache.glob("topics/*.sqlite")
    store.unlink()
    code, errors = training.start((fill_disk, "factkit.files.cache.Store.put", 1, 100), flags=flags).finish()
    assert code == 2 and f"cannot use the cache {store}" in errors
    dying = training.start((fill_disk, "factkit.files.cache.Store.put", 1, 18000, True), flags=flags)
    assert dying.finish()[0] == -signal.SIGXFSZ

    [model] = cache.glob("topics/*/model/lda.safetensors")
    model.write_bytes(model.read_bytes()[:-4] + bytes(4))
    code, errors = training.start(flags=flags).finish()
    assert code == 0 and "Fitting topics" in errors
    assert contents(training.run) == expected


def test_an_unreachable_hub_is_named_and_a_cached_model_needs_none(training, model_cache, tiny_backbone):
    # The hub's client sleeps between its tries, so a child that never sleeps has not waited for it.
    def attempt():
        return training.start((forbid_sleep,), flags=["--set", BERT("example/tiny")]).finish()

    code, errors = attempt()
    assert code == 2 and "'example/tiny': it is not in the model cache, and http://127.0.0.1" in errors
    assert not training.run.exists()

    entry, commit = model_cache / "models--example--tiny", "0" * 40
    snapshot = shutil.copytree(tiny_backbone, entry / "snapshots" / commit)
    (entry / "refs").mkdir()
    (entry / "refs" / "main").write_text(commit)
    (snapshot / "tokenizer.json").unlink()
    code, errors = attempt()
    assert code == 2 and "it is not in the model cache" in errors
    shutil.copy(Path(tiny_backbone, "tokenizer.json"), snapshot)
    assert attempt()[0] == 0
