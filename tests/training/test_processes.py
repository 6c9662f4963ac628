"""Several processes, gradient checkpointing and trackers change nothing but where the work is done."""

import json
import shutil
import socket
import subprocess
import sys

import pytest
import torch
from accelerate.state import AcceleratorState
from pytest import approx
from safetensors.torch import load_file
from support import make_checkpoint

import factkit
from factkit import FactkitError
from factkit.config.sections import TrainerConfig
from factkit.training.processes import make_accelerator

# Each process notes the steps that it takes.
SPY = """
import os
from factkit.training.run_writer import RunWriter
from factkit_plugins.topics.lda import Lda

def spy(owner, name):
    original = getattr(owner, name)
    def noted(*args):
        with open("steps.txt", "a") as file:
            print(name, os.environ["RANK"], file=file)
        return original(*args)
    setattr(owner, name, noted)

for owner, name in [(Lda, "fit"), (Lda, "load"), (RunWriter, "start"), (RunWriter, "finish")]:
    spy(owner, name)
"""


def assert_same_weights(first, second):
    """Adam scales a gradient that is only rounding, as a key's bias has, up into a step. One step is 1e-3."""
    ours, theirs = (load_file(run / "model.safetensors") for run in (first, second))
    gaps = torch.cat([(ours[name].float() - theirs[name].float()).abs().flatten() for name in ours])
    assert gaps.max() < 1e-3 and gaps.quantile(0.99) < 1e-5


def test_two_processes_equal_one(tiny_config, tiny_backbone, tmp_path, monkeypatch):
    backbone = shutil.copytree(tiny_backbone, tmp_path / "no-dropout")
    settings = json.loads((backbone / "config.json").read_text())
    (backbone / "config.json").write_text(
        json.dumps(settings | {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0})
    )
    tiny_config["model"]["encoder"]["backbone"] = str(backbone)
    # 17 examples leave one for the last step, and an odd dev set cannot be halved.
    sizes = {"epochs": 2, "batch_size": 2, "accumulation": 4, "max_examples": 17, "max_eval_examples": 7}
    tiny_config["trainer"] |= sizes | {"gradient_checkpointing": True, "eval_steps": 2}
    tiny_config["trainer"]["callbacks"] = ["time-limit"]  # The processes then confer on whether to stop.
    (tmp_path / "config.jsonnet").write_text(json.dumps(tiny_config))
    (tmp_path / "spy.py").write_text(SPY)
    monkeypatch.setenv("FACTKIT_CACHE", str(tmp_path / "cache"))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    launcher = [
        "torch.distributed.run",
        "--nproc-per-node",
        "2",
        "--master-addr",
        "127.0.0.1",
        "--master-port",
        port,
    ]
    command = ["-m", "factkit", "train", "config.jsonnet", "-o", "two", "--json", "--include", "spy.py"]
    result = subprocess.run(
        [sys.executable, "-m", *launcher, *command], cwd=tmp_path, capture_output=True, text=True, timeout=300
    )
    assert result.returncode == 0, result.stderr

    one = factkit.train(tiny_config, tmp_path / "one")
    assert_same_weights(one.path, tmp_path / "two")
    dev = json.loads(result.stdout)["dev"]
    assert (dev["count"], dev["accuracy"]) == (7, one.metrics["dev"]["accuracy"])
    ids, losses = (
        [[item[key] for item in json.loads((tmp_path / run / file).read_text())] for run in ("one", "two")]
        for key, file in (("id", "dev-predictions.json"), ("loss", "history.json"))
    )
    assert ids[0] == ids[1] and losses[0] == approx(losses[1], abs=1e-5)
    steps = (tmp_path / "steps.txt").read_text().splitlines()  # Both load the finished run at the end.
    assert sorted(steps) == ["finish 0", "fit 0", "load 0", "load 1", "load 1", "start 0"]


@pytest.mark.parametrize("family", ["bert", "deberta-v2"])
def test_gradient_checkpointing_keeps_less_and_learns_the_same(tiny_config, tmp_path, family):
    tiny_config["model"]["encoder"] |= {"backbone": make_checkpoint(tmp_path / "backbone", family), "hops": 2}
    kept = {True: [], False: []}
    for switch, sizes in kept.items():
        with torch.autograd.graph.saved_tensors_hooks(
            lambda x, sizes=sizes: sizes.append(x.numel()) or x, lambda x: x
        ):
            factkit.train(
                tiny_config, tmp_path / str(switch), overrides={"trainer.gradient_checkpointing": switch}
            )
    assert_same_weights(tmp_path / "True", tmp_path / "False")
    assert sum(kept[True]) < 0.7 * sum(kept[False])


def test_an_encoder_without_checkpointing_says_so(tiny_config, tmp_path):
    with pytest.raises(FactkitError, match="does not offer it"):
        factkit.train(
            tiny_config,
            tmp_path,
            overrides={"model.encoder": "text-hash", "trainer.gradient_checkpointing": True},
        )


def test_metrics_reach_tensorboard(tiny_config, tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    run = factkit.train(tiny_config, tmp_path / "run", overrides={"trainer.trackers": ["tensorboard"]})
    events = EventAccumulator(str(tmp_path / "logs/run")).Reload()
    [epoch] = json.loads((run.path / "history.json").read_text())
    assert [[item.step, approx(item.value)] for item in events.Scalars("train/loss")] == epoch["steps"]
    assert events.Scalars("dev/accuracy")[0].value == approx(run.metrics["dev"]["accuracy"])
    with pytest.raises(FactkitError, match="did you mean 'tensorboard'"):
        factkit.train(tiny_config, tmp_path / "other", overrides={"trainer.trackers": ["tensorbord"]})


def test_each_run_in_a_process_has_its_own_precision_or_says_that_it_cannot(monkeypatch, tmp_path):
    def precision(name):
        return make_accelerator(TrainerConfig(device="cpu", precision=name), tmp_path).mixed_precision

    assert [precision("bf16"), precision("fp32")] == ["bf16", "no"]
    monkeypatch.delattr(AcceleratorState, "_reset_state")
    assert precision("fp32") == "no"
    with pytest.raises(FactkitError, match="new process"):
        precision("bf16")
