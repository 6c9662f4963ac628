import gc
import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from support import make_checkpoint, toy_records, write_jsonl

from factkit.cli import main

# Tiny tensors gain nothing from threads, and test workers would fight over the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")


def pytest_collection_finish():
    gc.freeze()  # A sweep collects after each run, and would walk all that the tests have imported.


@pytest.fixture(scope="session", autouse=True)
def cache_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FACTKIT_CACHE", str(folder := tmp_path_factory.mktemp("cache")))
        yield folder


@pytest.fixture(scope="session", autouse=True)
def no_wait_for_the_disk():
    """No test cuts the power, and a tiny run would spend a fifth of its time waiting."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", os.fstat)
        yield


@pytest.fixture(scope="session")
def data_folder():
    if not os.environ.get("FACTKIT_DATA"):
        pytest.skip("FACTKIT_DATA is not set")
    return Path(os.environ["FACTKIT_DATA"])


@pytest.fixture(scope="session")
def wordnet():
    import nltk

    try:
        nltk.data.find("corpora/wordnet.zip")
    except LookupError:
        pytest.skip("WordNet is not installed: python -m nltk.downloader wordnet")


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory):
    """A random two-layer BERT with an NLI head."""
    return make_checkpoint(tmp_path_factory.mktemp("bert"), "bert")


@pytest.fixture(scope="session")
def tiny_ranker(tmp_path_factory):
    return make_checkpoint(tmp_path_factory.mktemp("ranker"), "bert", ["relevance"])


@pytest.fixture(scope="session")
def tiny_pipeline(tiny_backbone, tiny_ranker, tmp_path_factory):
    """The shipped default, around tiny models."""
    from factkit.config.pipeline import find_pipeline, read_pipeline

    changes = {
        "model": tiny_backbone,
        "data.retriever.model": tiny_ranker,
        "data.retriever.candidates.retrievers.0.model": tiny_backbone,
        "data.context_retriever.retrievers.0.model": tiny_backbone,
        "fast.model": tiny_backbone,
        "language": None,
    }
    file = tmp_path_factory.mktemp("pipeline") / "tiny.jsonnet"
    file.write_text(json.dumps(read_pipeline(find_pipeline("default"), changes)))
    return str(file)


@pytest.fixture(scope="session")
def literal(tiny_backbone, tmp_path_factory):
    from fake_deciding import literal_pipeline

    return literal_pipeline(tmp_path_factory.mktemp("literal"), tiny_backbone)


@pytest.fixture(scope="session")
def toy_file(tmp_path_factory):
    return write_jsonl(tmp_path_factory.mktemp("toy") / "toy.jsonl", toy_records())


@pytest.fixture(scope="session")
def make_config(tiny_backbone, toy_file):
    config = {
        "data": {"reader": "jsonl", "train": str(toy_file), "dev": str(toy_file)},
        "model": {
            "encoder": {"type": "transformer-xh", "backbone": tiny_backbone, "hops": 1},
            "topics": {"type": "lda", "num_topics": 3, "passes": 1},
            "aggregator": "capsule",
        },
        "trainer": {"epochs": 1, "batch_size": 6, "pretrained_lr": 1e-3, "device": "cpu"},
    }
    return lambda: json.loads(json.dumps(config))


@pytest.fixture
def tiny_config(make_config):
    """All of TARSA, small enough to train in a second."""
    return make_config()


@pytest.fixture(scope="session")
def tiny_run(make_config, tmp_path_factory):
    import factkit

    return factkit.train(make_config(), tmp_path_factory.mktemp("runs") / "tiny")


@pytest.fixture
def cli():
    def run(*args, input=None):
        return CliRunner().invoke(main, [str(arg) for arg in args], input=input, catch_exceptions=False)

    return run
