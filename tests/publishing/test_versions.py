"""A stored run, and the later versions of the plugins that it was trained with."""

import json
from pathlib import Path

import pytest

import factkit
from factkit import FactkitError
from factkit.training.run_writer import RunWriter

VOTE = """
from torch import nn
from factkit import Aggregation, Aggregator

class Vote(Aggregator):
    def __init__(self, {options}):
        super().__init__()
    def build(self, width, outputs):
        self.{layer} = nn.Linear(width, outputs)
    def forward(self, encoding):
        return Aggregation(self.{layer}(encoding.claim))
"""
RENAMING = """
    @classmethod
    def upgrade_options(cls, options):
        return {"width" if key == "size" else key: value for key, value in options.items()}
"""
HOLDER = """
from factkit import Aggregator

class Holder(Aggregator):
    def __init__(self, parts: list[Aggregator]):
        super().__init__()
        self.parts = __import__("torch").nn.ModuleList(parts)
    def build(self, width, outputs): self.parts[0].build(width, outputs)
    def forward(self, encoding): return self.parts[0](encoding)
"""


@pytest.fixture
def release(site):
    def install(version, package="acme", options="size: int = 1", layer="head", more=""):
        source = VOTE.format(options=options, layer=layer) + more
        site.add(
            package, {"factkit.aggregators": {"vote": f"{package}:Vote"}}, {f"{package}.py": source}, version
        )

    install("1.0")
    return install


@pytest.fixture
def config(toy_file):
    data = {"reader": "jsonl", "train": str(toy_file), "dev": str(toy_file)}
    return {"data": data, "model": {"encoder": "text-hash", "aggregator": "vote"}, "trainer": {"epochs": 1}}


def said_on_loading(caplog):
    caplog.clear()
    factkit.load("run")
    return caplog.text


def test_loading_names_another_version_and_a_new_option_even_of_a_nested_part(release, site, config, caplog):
    site.add("outer", {"factkit.aggregators": {"holder": "outer:Holder"}}, {"outer.py": HOLDER})
    config["model"]["aggregator"] = {"type": "holder", "parts": ["vote"]}
    factkit.train(config, "run")
    assert said_on_loading(caplog) == ""
    release("2.0", options="size: int = 1, sharp: bool = True")
    said = said_on_loading(caplog)
    assert said.count("acme 1.0, but 2.0 is installed") == 1
    assert "has no model.aggregator.parts.0.sharp" in said and "the default, true" in said


def test_a_hook_renames_an_option_and_without_it_both_versions_are_named(release, config, caplog):
    config["model"]["aggregator"] = {"type": "vote", "size": 7}
    factkit.train(config, "run")
    release("2.0", options="width: int = 1")
    with pytest.raises(FactkitError, match=r"(?s)acme 1\.0, but 2\.0 is installed.*size: unknown key"):
        factkit.load("run")
    release("2.1", options="width: int = 1", more=RENAMING)
    assert "has no" not in said_on_loading(caplog)
    assert factkit.load("run").model.aggregator.spec == {"type": "vote", "width": 7}


def test_a_renamed_layer_is_blamed_on_the_version(release, config):
    factkit.train(config, "run")
    release("2.0", layer="classifier")
    with pytest.raises(FactkitError, match=r"acme 1\.0, but 2\.0 is installed") as caught:
        factkit.load("run")
    assert "damaged" not in str(caught.value)


def test_resume_refuses_another_version(release, config, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(RunWriter, "finish", lambda *_: 1 / 0)
        factkit.train(config, "run")
    release("2.0")
    with pytest.raises(FactkitError, match=r"cannot resume run: .*acme 1\.0, but 2\.0"):
        factkit.train(config, "run", resume=True)
    release("1.0")
    assert factkit.train(config, "run", resume=True).metrics


def test_a_run_means_the_package_that_it_was_trained_with(release, site, config):
    factkit.train(config, "run")
    release("1.0", package="rival")
    assert type(factkit.load("run").model.aggregator).__module__ == "acme"
    further = factkit.train({"data": config["data"], "trainer": config["trainer"]}, "more", start_from="run")
    assert type(further.model.aggregator).__module__ == "acme"
    next(site.folder.glob("acme-*/entry_points.txt")).unlink()
    site.open()
    with pytest.raises(FactkitError, match="needs the aggregator 'vote' from acme"):
        factkit.load("run")


def test_factkits_own_versions_and_new_options_make_no_noise(site, config, caplog):
    config["model"]["aggregator"] = "gear"
    factkit.train(config, "run")
    manifest, stored = (json.loads(Path("run", name).read_text()) for name in ("run.json", "config.json"))
    for entry in manifest["plugins"]:
        entry["version"] = "0.0.1"
    del stored["model"]["aggregator"]["pooling"]
    Path("run/run.json").write_text(json.dumps(manifest))
    Path("run/config.json").write_text(json.dumps(stored))
    assert said_on_loading(caplog) == ""


def test_a_sweep_trains_again_only_what_another_version_affects(release, config):
    plan = {"base": config, "variants": {"vote": {}, "mean": {"model.aggregator": "mean"}}, "seeds": [1]}
    factkit.sweep(plan, "sweep")
    kept = Path("sweep/mean/seed-1/run.json").stat().st_mtime_ns
    release("2.0", options="size: int = 2")
    assert "2.0 is installed" in factkit.sweep(plan, "sweep", train=False)["failures"][0]["error"]
    assert not factkit.sweep(plan, "sweep")["failures"]
    assert factkit.load("sweep/vote/seed-1").model.aggregator.spec["size"] == 2
    assert Path("sweep/mean/seed-1/run.json").stat().st_mtime_ns == kept
