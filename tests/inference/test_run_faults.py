"""Damaged runs and caches, and runs from strangers. A canary file shows whether anything escaped."""

import json
import pickle
import shutil
import sys
from pathlib import Path

import pytest
import torch
from support import toy_records, write_jsonl

import factkit
from factkit import FactkitError
from factkit.files.cache import Store
from factkit.inference.run_folder import FORMAT_VERSION
from factkit.training.run_writer import RunWriter

STORED = Path(__file__).parents[1] / "stored" / "v1" / "tarsa"
FILES = sorted(file.relative_to(STORED).as_posix() for file in STORED.rglob("*") if file.is_file())
ONLY_REPORTED = ("dev-predictions.json", "history.json", "metrics.json")
CLAIM = {"claim": "The lamp is red.", "evidence": ["The lamp is red."]}
needs_links = pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")


def flip(data):
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 0xFF]) + data[middle + 1 :]


DAMAGES = {"missing": None, "empty": lambda _: b"", "cut": lambda data: data[: len(data) // 2], "flip": flip}


def damage(file, kind):
    file.write_bytes(DAMAGES[kind](file.read_bytes())) if DAMAGES[kind] else file.unlink()


def edit(file, **changes):
    file.write_text(json.dumps(json.loads(file.read_text(encoding="utf-8")) | changes))


def edit_data(run, **changes):
    edit(run / "config.json", data=json.loads((run / "config.json").read_text())["data"] | changes)


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(STORED, tmp_path / "run")


@pytest.fixture
def crafted(run):
    """A stranger would not be stopped by checksums, which are theirs to write."""
    edit(run / "run.json", checksums={})
    return run


@pytest.fixture
def claims(tmp_path):
    return write_jsonl(tmp_path / "claims.jsonl", [CLAIM])


@pytest.fixture
def train(tmp_path, toy_file):
    config = {"data": {"reader": "jsonl", "train": toy_file, "dev": toy_file}, "trainer": {"epochs": 1}}
    config["model"] = {"encoder": "text-hash", "aggregator": "mean"}
    return lambda **options: factkit.train(config, tmp_path / "run", **options)


@pytest.fixture
def unfinished(train, tmp_path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(RunWriter, "finish", lambda *_: sys.exit())
        train()
    return tmp_path / "run"


class Canary:
    """Its pickle, and its `source`, make a file when they run."""

    def __init__(self, path):
        self.path = path
        self.source = f"open({str(path)!r}, 'w').close()\n"

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.fixture
def canary(tmp_path, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda *_: "y")  # As a user who is asked to trust the code.
    yield (canary := Canary(tmp_path / "canary"))
    assert not canary.path.exists()


@pytest.mark.parametrize("kind", DAMAGES)
@pytest.mark.parametrize("name", FILES)
def test_damage_is_named_unless_prediction_needs_nothing_of_the_file(run, claims, cli, name, kind):
    damage(run / name, kind)
    result = cli("predict", run, claims)
    if (name, kind) == ("metrics.json", "missing"):
        assert result.exit_code == 2 and "unfinished" in result.stderr
    elif name in ONLY_REPORTED:
        assert json.loads(result.stdout)["claim"] == CLAIM["claim"]
    else:
        assert result.exit_code == 2 and f"{run} is damaged" in result.stderr and name in result.stderr


@pytest.mark.parametrize("name", ["run.json", "config.json", *ONLY_REPORTED])
def test_a_report_names_the_damaged_file(run, cli, tmp_path, name):
    damage(run / name, "cut")
    result = cli("report", run, "-o", tmp_path / "page.html")
    assert result.exit_code == 2 and name in result.stderr


@pytest.mark.parametrize("name", [name for name in FILES if name not in ONLY_REPORTED])
def test_files_of_the_wrong_shape_are_damage_too(crafted, name):
    (crafted / name).write_text("[1]")
    with pytest.raises(FactkitError, match="damaged"):
        factkit.load(crafted)


def test_a_damaged_run_is_replaced_only_on_request(run, train):
    damage(run / "run.json", "empty")
    with pytest.raises(FactkitError, match="damaged"):
        train(resume=True)
    assert train(overwrite=True).config["model"]["topics"] is None
    assert not (run / "topics").exists()


@pytest.mark.parametrize("kind", ["empty", "cut", "weight"])
def test_a_damaged_checkpoint_is_not_resumed(unfinished, train, kind):
    state = unfinished / "resume.pt"
    if kind == "weight":
        weight = torch.load(state)["weights"]["evidence_head.weight"].numpy().tobytes()
        state.write_bytes(state.read_bytes().replace(weight, flip(weight)))
    else:
        damage(state, kind)
    with pytest.raises(FactkitError, match=r"resume\.pt is damaged"):
        train(resume=True)


def test_a_newer_format_is_neither_opened_nor_resumed(unfinished, train):
    edit(unfinished / "run.json", format_version=FORMAT_VERSION + 1)
    for use in (lambda: factkit.load(unfinished), lambda: train(resume=True)):
        with pytest.raises(FactkitError, match="newer factkit"):
            use()


def test_a_garbled_cache_entry_is_computed_again():
    store = Store("test", "garbled")
    store.put({"a": b"first value", "b": b"second value"})
    store.path.write_bytes(store.path.read_bytes().replace(b"first", b"worst"))
    assert store.present(["a", "b"]) == {"b"}
    assert store.fill(["a", "b"], [b"new", b"unused"], list) == [b"new", b"second value"]


@pytest.mark.parametrize("change", [DAMAGES["cut"], lambda data: data.replace(b"TABLE", b"\xff" * 5)])
def test_a_broken_cache_file_is_named(tmp_path, change):
    store = Store("test", tmp_path.name)
    store.path.write_bytes(change(store.path.read_bytes()))
    with pytest.raises(FactkitError, match=rf"{store.path.name} .* safe to delete"):
        Store("test", tmp_path.name).get(["a"])


@pytest.mark.parametrize("name", ["model.safetensors", "topics/lda.safetensors"])
def test_a_pickle_in_place_of_weights_is_not_run(crafted, canary, name):
    (crafted / name).write_bytes(pickle.dumps(canary))
    with pytest.raises(FactkitError, match="damaged"):
        factkit.load(crafted)


def test_a_pickle_in_place_of_a_checkpoint_is_not_run(unfinished, train, canary):
    torch.save({"data_key": canary}, unfinished / "resume.pt")
    with pytest.raises(FactkitError, match="damaged"):
        train(resume=True)


AUTO_MAP = {"AutoConfig": "code.X", "AutoModel": "code.X", "AutoTokenizer": ["code.X", "code.X"]}
KERNEL = "kernels-community/example"


@pytest.fixture
def no_kernels(monkeypatch):
    """Stands in for the hub."""
    asked = []
    for module in ("modeling_utils", "modeling_flash_attention_utils"):
        monkeypatch.setattr(
            f"transformers.{module}.lazy_import_flash_attention", lambda *args, **_: asked.append(args)
        )
    yield
    assert not asked


@pytest.mark.parametrize(
    ("name", "changes", "refusal"),
    [
        ("config.json", {"auto_map": AUTO_MAP, "trust_remote_code": True}, None),
        ("config.json", {"auto_map": AUTO_MAP, "model_type": "own"}, "own code is never run"),
        ("config.json", {"attn_implementation": KERNEL}, None),
        ("config.json", {"_attn_implementation": KERNEL, "_attn_implementation_internal": KERNEL}, None),
        ("config.json", {"attn_implementation": {"": KERNEL}, "experts_implementation": KERNEL}, None),
        ("config.json", {"model_type": "yoso"}, "code from the hub"),
        ("config.json", {"quantization_config": {"quant_method": "mxfp4"}}, "code from the hub"),
        ("tokenizer_config.json", {"auto_map": AUTO_MAP, "trust_remote_code": True}, None),
        ("tokenizer_config.json", {"tokenizer_class": "AutoProcessor"}, "not a tokenizer"),
        ("tokenizer_config.json", {"tokenizer_class": "AutoModelFast"}, "not a tokenizer"),
        ("tokenizer_config.json", {"tokenizer_file": "code.py", "vocab_file": "../../claims.jsonl"}, None),
    ],
)
def test_a_backbones_settings_bring_no_code(crafted, canary, no_kernels, claims, name, changes, refusal):
    expected = factkit.load(crafted).predict(CLAIM)
    (crafted / "encoder" / "code.py").write_text(canary.source)
    edit(crafted / "encoder" / name, **changes)
    if refusal:
        with pytest.raises(FactkitError, match=refusal):
            factkit.load(crafted)
    else:
        assert factkit.load(crafted).predict(CLAIM) == expected


def test_a_chat_template_is_neither_run_nor_saved(tiny_backbone, train, canary, tmp_path):
    backbone = shutil.copytree(tiny_backbone, tmp_path / "backbone")
    template = f"{{{{ cycler.__init__.__globals__.__builtins__.open({str(canary.path)!r}, 'w') }}}}"
    templates = [{"name": name, "template": template} for name in ("default", "../../../escaped")]
    edit(backbone / "tokenizer_config.json", chat_template=templates)
    train(overrides={"model.encoder": {"type": "cross-encoder", "backbone": str(backbone)}}).predict(CLAIM)
    assert not list(tmp_path.rglob("*.jinja"))


@pytest.mark.parametrize("name", ["planted", "planted.py", "planted:X"])
@pytest.mark.parametrize("kind", ["encoder", "topics", "aggregator", "reader", "retriever"])
def test_a_components_name_imports_nothing(crafted, canary, cli, claims, monkeypatch, kind, name):
    (crafted / "planted.py").write_text(canary.source)
    monkeypatch.chdir(crafted)
    monkeypatch.syspath_prepend(crafted)
    config = json.loads((crafted / "config.json").read_text())
    config["data" if kind in config["data"] else "model"][kind] = {"type": name}
    edit(crafted / "config.json", **config)
    result = cli("evaluate", crafted, write_jsonl(claims, toy_records()[:1]))
    assert result.exit_code == 2 and f"unknown {kind}" in result.stderr


def test_a_missing_plugin_is_named_as_plain_text(crafted, cli, claims):
    edit(crafted / "run.json", plugins=[{"kind": "encoder", "name": "x", "package": "\x1b]0;title\x07"}])
    assert r"needs the encoder 'x' from \x1b]0;title\x07;" in cli("predict", crafted, claims).stderr


def test_a_rankers_pickle_is_not_run(crafted, canary, claims, tiny_backbone):
    ranker = shutil.copytree(
        tiny_backbone, crafted / "ranker", ignore=shutil.ignore_patterns("*.safetensors")
    )
    torch.save({"weight": canary}, ranker / "pytorch_model.bin")
    corpus = crafted / "facts.txt"
    corpus.write_text("The lamp is red.")
    edit_data(crafted, corpus=str(corpus), retriever={"type": "rerank", "model": str(ranker)})
    with pytest.raises(FactkitError, match=r"cannot load the checkpoint .* Weights only"):
        factkit.load(crafted).predict("The lamp is red.")


def test_word_vectors_are_not_opened_again(tmp_path, canary):
    run = shutil.copytree(STORED.parent / "siamese", tmp_path / "run")
    (vectors := run / "vectors.bin").write_bytes(pickle.dumps(canary))
    model = json.loads((run / "config.json").read_text())["model"]
    model["encoder"]["vectors"] = str(vectors)
    edit(run / "config.json", model=model)
    edit(run / "run.json", checksums={})
    edit(run / "encoder" / "vocabulary.json", vectors=str(vectors))
    assert factkit.load(run).model.encoder.layout["vectors"] == str(vectors)


@pytest.mark.parametrize("ending", ["../../../x.txt", "..%2f..%2f..%2fx.txt", r"..\..\..\x.txt", "a/.."])
def test_a_corpus_download_stays_in_the_cache(crafted, cache_folder, monkeypatch, ending):
    targets = []

    def retrieve(url, checksum, name, folder, **_):
        targets.append((folder / name.replace("\\", "/")).resolve())
        raise OSError("no network")

    monkeypatch.setattr("pooch.retrieve", retrieve)
    edit_data(crafted, corpus={"url": f"http://127.0.0.1/{ending}", "sha256": "0" * 64})
    with pytest.raises(FactkitError, match="cannot download"):
        factkit.load(crafted).predict("The lamp is red.")
    assert [target.parent for target in targets] == [
        cache_folder.resolve() / "downloads" / ("0" * 16) / ".partial"
    ]


WRITTEN = ["run.json", "config.json", "resume.pt", "model.safetensors", "history.json", "metrics.json"]
WRITTEN += ["dev-predictions.json", "test-predictions.json"]


@needs_links
@pytest.mark.parametrize("flag", ["resume", "overwrite"])
@pytest.mark.parametrize("place", [".", "next.partial"])
@pytest.mark.parametrize("target", ["file", "folder", "nothing"])
def test_training_follows_no_link(unfinished, train, tmp_path, flag, place, target):
    (unfinished / "dev-predictions.json").unlink()
    outside = shutil.copytree(STORED, tmp_path / "outside")
    before = {file: file.is_file() and file.read_bytes() for file in outside.rglob("*")}
    goal = {"file": outside / "history.json", "folder": outside, "nothing": outside / "new"}[target]
    if place != ".":  # A replacement that was stopped, and that --resume goes on with.
        shutil.copytree(unfinished, tmp_path / "copy").rename(unfinished / place)
    partials = [f"{name}.partial" for name in [*WRITTEN, "model", "next"]]
    for name in [*WRITTEN[3:], "encoder", "topics", *partials]:
        if (name, target) != ("metrics.json", "file"):  # That would make it a finished run.
            (unfinished / place / name).symlink_to(goal)
    assert train(**{flag: True}).metrics["dev"]["count"] == 18
    assert before == {file: file.is_file() and file.read_bytes() for file in outside.rglob("*")}


@needs_links
def test_overwriting_a_run_of_links_leaves_what_they_point_to(train, tmp_path):
    outside = shutil.copytree(STORED, tmp_path / "outside")
    (tmp_path / "run").mkdir()
    for path in outside.iterdir():
        (tmp_path / "run" / path.name).symlink_to(path)
    assert not any(path.is_symlink() for path in train(overwrite=True).path.iterdir())
    assert all((outside / name).read_bytes() == (STORED / name).read_bytes() for name in FILES)
