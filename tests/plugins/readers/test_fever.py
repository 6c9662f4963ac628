import hashlib
import http.server
import json
import random
import threading
import unicodedata
import zipfile
from functools import partial

import pytest
from pytest import approx
from support import wiki_page, write_jsonl

import factkit
from factkit import Evidence, FactkitError, Reader
from factkit.config.schema import read_config
from factkit.files.downloads import Download, fetch
from factkit.training.data import load_splits

AMELIE = unicodedata.normalize("NFD", "Amélie_-LRB-film-RRB-")
PAGES = [
    {"id": "", "text": "", "lines": ""},
    {
        "id": AMELIE,
        "lines": "0\tA film -LRB- 2001 -RRB- -COLON- set in Paris .\tParis\tparis (city)\n"
        "1\t\n2\tIt won\nprizes .",
    },
    wiki_page("Lamp", "The lamp is red .", "The lamp is old .", "It is near the town ."),
    wiki_page("River", "The river is blue .", "Bread needs flour ."),
]


def claim(claim_id, text, label, *groups):
    evidence = [[[0, 0, *sentence] for sentence in group] for group in groups] or [[[0, None, None, None]]]
    return {"id": claim_id, "claim": text, "label": label, "evidence": evidence}


CLAIMS = [
    claim(1, "Amélie is a film.", "SUPPORTS", [("Amélie_-LRB-film-RRB-", 0)]),
    claim(2, "The lamp is blue.", "REFUTES", [("Lamp", 0), ("River", 1)]),
    claim(3, "The river is old.", "NOT ENOUGH INFO"),
]


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    write_jsonl(folder / "claims.jsonl", CLAIMS)
    pages = write_jsonl(folder / "wiki-pages" / "wiki-001.jsonl", PAGES)
    (folder / "wiki-pages" / "._wiki-001.jsonl").write_bytes(b"\x00\xff")
    with zipfile.ZipFile(folder / "wiki-pages.zip", "w") as archive:
        archive.writestr("__MACOSX/wiki-pages/._wiki-001.jsonl", b"\x00\xff")
        archive.write(pages, "wiki-pages/wiki-001.jsonl")
    return folder


@pytest.fixture(scope="module")
def run(release, make_config, tmp_path_factory):
    claims = release / "claims.jsonl"
    data = {
        "reader": "fever",
        "train": claims,
        "dev": claims,
        "corpus": release / "wiki-pages",
        "add_gold": True,
    }
    return factkit.train(make_config(), tmp_path_factory.mktemp("run"), overrides={"data": data})


@pytest.mark.parametrize("dump", ["wiki-pages", "wiki-pages.zip"])
def test_the_dump_and_its_quirks(release, dump, tmp_path):
    index = factkit.build_index(release / dump, tmp_path, Reader.create("fever"), skip_unreadable=False)
    assert index.summary == {"name": dump, "documents": 3, "sentences": 7}
    assert index.document("Amélie_-LRB-film-RRB-") == [
        Evidence(
            "A film ( 2001 ) : set in Paris .",
            "Amélie (film)",
            f"{AMELIE}:0",
            links=("Paris_-LRB-city-RRB-",),
        ),
        Evidence("It won prizes .", "Amélie (film)", f"{AMELIE}:2"),
    ]


def test_blind_claims_get_the_same_predictions_and_a_submission_scores_as_evaluate(
    run, release, cli, tmp_path
):
    blind = write_jsonl(tmp_path / "blind.jsonl", [{"id": c["id"], "claim": c["claim"]} for c in CLAIMS])
    assert cli("predict", run.path, blind).stdout == cli("predict", run.path, release / "claims.jsonl").stdout

    (submission := tmp_path / "submission.jsonl").write_text(
        cli("predict", run.path, blind, "--format", "fever").stdout
    )
    first = json.loads(submission.read_text().splitlines()[0])
    assert (first["id"], sorted(first["predicted_evidence"])) == (1, [[AMELIE, 0], [AMELIE, 2]])
    scored = json.loads(cli("score", release / "claims.jsonl", submission, "--json").stdout)
    assert scored["evidence_recall"] == 0.5  # Gold was added to the training data alone.
    assert scored.items() <= run.evaluate(release / "claims.jsonl").items()
    assert [run.metrics[split]["evidence"] for split in ("train", "dev")] == ["gold-injected", "retrieved"]


def test_a_run_can_be_pointed_at_another_corpus(run, release, cli, tmp_path):
    other = write_jsonl(tmp_path / "other.jsonl", [wiki_page("Lamp", "A blue lamp .")])
    metrics = json.loads(
        cli("evaluate", run.path, release / "claims.jsonl", "--corpus", other, "--json").stdout
    )
    assert metrics["corpus"] == {"name": "other.jsonl", "documents": 1, "sentences": 1}
    assert run.config["data"]["corpus"] == str(release / "wiki-pages")


def test_added_gold_shows_in_neither_count_nor_position(run, release):
    [example] = run.finder.attach(list(run.reader.read(release / "claims.jsonl"))[1:2])
    results = [
        [item.id for item in run.finder.add_gold(example, random.Random(i)).evidence] for i in range(40)
    ]
    assert {len(ids) for ids in results} == {len(example.evidence)}
    assert {ids.index("River:1") for ids in results} == set(range(len(example.evidence)))


def test_training_claims_can_have_a_retriever_of_their_own(run):
    retrievers = {"data.retriever": {"type": "bm25", "top_k": 1}, "data.train_retriever": "entity-link"}
    own, shared = (
        load_splits(read_config(run.config, changes)[0])
        for changes in (retrievers, {"data.retriever": "entity-link"})
    )
    assert own["train"].examples == shared["train"].examples
    assert max(len(example.evidence) for example in own["train"].examples) > 1
    assert max(len(example.evidence) for example in own["dev"].examples) == 1


def test_seeds_that_share_a_sample_share_its_order_of_evidence(run):
    def examples(seed, sample_seed):
        config, _ = read_config(run.config, {"seed": seed, "trainer.sample_seed": sample_seed})
        return load_splits(config)["train"].examples

    assert all(examples(seed, 0) == examples(0, 0) for seed in (1, 2, 3))
    assert any(examples(seed, None) != examples(0, None) for seed in (1, 2, 3))


def test_kernel_gat_candidates_carry_neither_order_nor_score(tmp_path):
    candidates = [["Z_-LRB-a-RRB-", 3, "Gold -LSB- 1 -RSB- .", 1], ["A", 0, "Other .", 0]]
    files = [
        write_jsonl(
            tmp_path / f"{i}.jsonl", [{"id": 1, "claim": "c", "label": "SUPPORTS", "evidence": evidence}]
        )
        for i, evidence in enumerate([candidates, [[*entry[:3], 0.5] for entry in candidates[::-1]]])
    ]
    [first], [second] = map(Reader.create("fever").read, files)
    assert first == second
    assert first.evidence == (
        Evidence("Other .", "A", "A:0"),
        Evidence("Gold [ 1 ] .", "Z (a)", "Z_-LRB-a-RRB-:3"),
    )


def submitted(claim_id, label, *sentences):
    return {"id": claim_id, "predicted_label": label, "predicted_evidence": list(sentences)}


def test_metrics_worked_by_hand(cli, tmp_path):
    gold = [
        claim(1, "c", "SUPPORTS", [("A", 0)], [("A", 0)]),
        claim(2, "c", "REFUTES", [("A", 0), ("B", 1)]),
        claim(3, "c", "SUPPORTS", [("A", 9)]),
        claim(4, "c", "REFUTES", [("A", 0)], [("B", 0)]),
        claim(5, "c", "NOT ENOUGH INFO"),
    ]
    predictions = [
        submitted(5, "NOT ENOUGH INFO", ["X", 0]),
        submitted(1, "SUPPORTS", ["A", 0], ["X", 0]),
        submitted(2, "REFUTES"),
        submitted(3, "SUPPORTS", *(["A", line] for line in range(4, 10))),  # Gold is sixth.
        submitted(4, "SUPPORTS", ["B", 0]),
    ]
    gold_file = write_jsonl(tmp_path / "gold.jsonl", gold)
    metrics = json.loads(
        cli("score", gold_file, write_jsonl(tmp_path / "p.jsonl", predictions), "--json").stdout
    )
    figures = ("accuracy", "fever_score", "evidence_precision", "evidence_recall", "macro_f1")
    assert [metrics[name] for name in figures] == approx([0.8, 0.4, 2.5 / 4, 0.5, (0.8 + 2 / 3 + 1) / 3])
    assert metrics["accuracy_interval"] == approx([0.3755, 0.9638], abs=1e-4)
    assert metrics["errors"] == {"page_missed": 1, "sentence_missed": 1, "verdict_wrong": 1}
    assert metrics["slices"] == {
        "single_hop": {"count": 2, "accuracy": 1, "fever_score": 0.5},
        "multi_hop": {"count": 2, "accuracy": 0.5, "fever_score": 0},
    }
    for faulty, message in [
        (predictions[1:], "no prediction for 1 claim"),
        ([*predictions, predictions[0]], "two predictions"),
        ([*predictions, submitted(6, "REFUTES")], "not in"),
        ([submitted(1, "REFUTES", ["A", "0"])], "line 1: a sentence is named by"),
    ]:
        result = cli("score", gold_file, write_jsonl(tmp_path / "p.jsonl", faulty))
        assert result.exit_code == 2 and message in result.stderr


@pytest.mark.parametrize("shuffled", [False, True])
def test_the_official_scorers_regression_case(data_folder, shuffled, cli, tmp_path):
    lines = (data_folder / "fever/scorer/predictions.jsonl").read_text().splitlines()
    if shuffled:
        random.Random(0).shuffle(lines)
    (tmp_path / "p.jsonl").write_text("\n".join(lines))
    metrics = json.loads(
        cli("score", data_folder / "fever/scorer/gold.jsonl", tmp_path / "p.jsonl", "--json").stdout
    )
    names = ("fever_score", "accuracy", "evidence_precision", "evidence_recall", "evidence_f1")
    expected = [
        0.32573257325732574,
        0.5208520852085209,
        0.1043804380438068,
        0.44224422442244227,
        0.1688970477815144,
    ]
    assert [metrics[name] for name in names] == approx(expected, abs=1e-12)


@pytest.fixture
def served(release):
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=release)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_fever_tarsa_downloads_its_release_once(served, release, tiny_backbone, cli, tmp_path, monkeypatch):
    monkeypatch.delenv("FACTKIT_DATA", raising=False)
    settings = [f"model.encoder.backbone={tiny_backbone}", "data.retriever=bm25"]
    for key, name in (("train", "claims.jsonl"), ("dev", "claims.jsonl"), ("corpus", "wiki-pages.zip")):
        checksum = hashlib.sha256((release / name).read_bytes()).hexdigest()
        settings += [f"data.{key}.url={served}/{name}", f'data.{key}.sha256="{checksum}"']
    arguments = ["train", "fever-tarsa", "--json", *(f"--set={setting}" for setting in settings)]
    first = cli(*arguments, "-o", tmp_path / "first")
    assert "wiki-pages.zip (1.7 GB)" in first.stderr
    assert json.loads(first.stdout)["dev"]["corpus"]["sentences"] == 7
    second = cli(*arguments, "-o", tmp_path / "second")
    assert second.exit_code == 0 and "Downloading" not in second.stderr and "Indexed" not in second.stderr


@pytest.mark.parametrize(("name", "cause"), [("claims.jsonl", "SHA256"), ("absent.jsonl", "404")])
def test_a_bad_download_is_not_kept(served, cache_folder, name, cause):
    with pytest.raises(FactkitError, match=cause):
        fetch(Download(f"{served}/{name}", "0" * 64))
    assert not list((cache_folder / "downloads" / ("0" * 16)).glob("*"))


def test_of_many_kernel_gat_candidates_the_best_five_are_kept(tmp_path):
    record = {"claim": "c", "evidence": [[page, 0, "text", score] for score, page in enumerate("ABCDEFG")]}
    [example] = Reader.create("fever").read(write_jsonl(tmp_path / "a.jsonl", [record]))
    assert [item.title for item in example.evidence] == list("CDEFG")


def test_a_submission_decomposes_accents_whatever_the_corpus_has():
    cited = [{"id": unicodedata.normalize("NFC", f"{AMELIE}:2")}]
    [line] = Reader.create("fever").write_submission([{"id": "1", "label": "SUPPORTS", "evidence": cited}])
    assert json.loads(line)["predicted_evidence"] == [[AMELIE, 2]]


def test_a_data_folder_may_hold_part_of_the_official_release(tmp_path, monkeypatch):
    monkeypatch.setenv("FACTKIT_DATA", str(tmp_path))
    dev = write_jsonl(tmp_path / "fever/shared_task_dev.jsonl", [])
    data = factkit.check("fever-cpu")["data"]
    assert (data["dev"], data["test"]) == (str(dev), None)
    assert data["train"]["url"].endswith("/train.jsonl") and data["corpus"]["size"] == "1.7 GB"
