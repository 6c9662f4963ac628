import json
from pathlib import Path

import pytest
from support import make_checkpoint

import factkit
from factkit import NOT_ENOUGH_INFO, REFUTES, SUPPORTS, Evidence, FactkitError, Hit
from factkit.inference.verdict import Reading, decide, next_to_read

HANDBOOK = Path(__file__).parents[2] / "docs/samples/handbook"
VIEWS = {
    "yes": (0.96, 0.01, 0.03),
    "maybe": (0.6, 0.1, 0.3),
    "no": (0.01, 0.96, 0.03),
    "half half": (0.9, 0.0, 0.1),
}


class Judge:
    """Reads the verdict off the text. Sentences titled "same" contradict each other."""

    def read(self, claim, evidence_sets):
        texts = [" ".join(item.text for item in evidence) for evidence in evidence_sets]
        if claim != "claim":
            texts = ["no" if "same" in claim else "other" for _ in texts]
        return [dict(zip(factkit.VERDICTS, VIEWS.get(text, (0.1, 0.1, 0.8)), strict=True)) for text in texts]

    def relevance(self, claim, evidence):
        return [0.1 if item.document == "aside" and not item.title else 0.9 for item in evidence]


def as_hits(sentences, title=""):
    return [
        Hit(Evidence(text, title, f"{file}:{i}"), score) for i, (file, text, score) in enumerate(sentences)
    ]


def verdict(*sentences, title="", min_confidence=0.0):
    return decide("1", "claim", as_hits(sentences, title), Judge(), min_confidence)


def cited(result):
    return [(item["text"], item["stance"]) for item in result["evidence"]]


@pytest.mark.parametrize("sentences", [[], [("a", "no", 0.01)], [("a", "no", 0.2)], [("a", "yes", 0.01)]])
def test_an_unrelated_sentence_decides_nothing(sentences):
    result = verdict(*sentences)
    assert (result["label"], result["probabilities"][NOT_ENOUGH_INFO]) == (NOT_ENOUGH_INFO, 1)
    assert all(item["stance"] == NOT_ENOUGH_INFO for item in result["evidence"])


def test_the_most_relevant_sentence_with_a_stance_decides():
    result = verdict(("a", "other", 0.9), ("a", "no", 0.8), ("b", "maybe", 0.7))
    assert (result["label"], cited(result), result["conflict"]) == (REFUTES, [("no", REFUTES)], False)


def test_sentences_can_support_a_claim_together():
    result = verdict(("a", "half", 0.9), ("a", "half", 0.8))
    assert (result["label"], len(result["evidence"])) == (SUPPORTS, 2)


def test_a_source_that_disagrees_is_shown_even_when_outnumbered():
    result = verdict(*[("a", "yes", 0.99)] * 4, ("b", "no", 0.6))
    assert result["conflict"] and cited(result) == [("yes", SUPPORTS), ("no", REFUTES)]
    assert result["probabilities"][SUPPORTS] == pytest.approx(0.6 * 0.96 + 0.4 * 0.01)


def test_a_sentence_that_is_relevant_only_by_its_heading_disputes_nothing():
    assert not verdict(("a", "yes", 0.99), ("aside", "no", 0.9), title="Returns and refunds")["conflict"]


@pytest.mark.parametrize(("title", "conflict"), [("same", True), ("different", False)])
def test_one_document_is_disputed_only_if_its_sentences_contradict_each_other(title, conflict):
    assert verdict(("a", "yes", 0.9), ("a", "no", 0.9), title=title)["conflict"] is conflict


@pytest.mark.parametrize(("minimum", "label"), [(0.6, SUPPORTS), (0.7, NOT_ENOUGH_INFO)])
def test_low_confidence_abstains(minimum, label):
    result = verdict(("a", "maybe", 0.9), min_confidence=minimum)
    assert (result["label"], result["abstained"]) == (label, label != SUPPORTS)
    assert result["probabilities"][SUPPORTS] == 0.6


@pytest.fixture(scope="module")
def models(tiny_backbone, tmp_path_factory):
    ranker = make_checkpoint(tmp_path_factory.mktemp("ranker"), "bert", ["relevance"])
    return {"model": tiny_backbone, "retriever": {"type": "rerank", "model": ranker}}


@pytest.fixture
def verify(cli, models):
    options = ["--model", models["model"], "--retriever", json.dumps(models["retriever"])]
    return lambda *args, input=None: cli("verify", *options, *args, input=input)


def test_citations_point_into_the_files_and_every_way_in_agrees(verify, cli, models, tmp_path):
    claims = ["Refunds take 30 days.", "Delivery is free."]
    verdicts = json.loads(
        verify(*claims, "--docs", HANDBOOK, "--json", "--html", tmp_path / "page.html").stdout
    )
    assert [(item["id"], item["claim"]) for item in verdicts] == [("1", claims[0]), ("2", claims[1])]
    citations = [citation for item in verdicts for citation in item["evidence"]]
    assert citations and claims[0] in (tmp_path / "page.html").read_text(encoding="utf-8")
    for citation in citations:
        span = Path(citation["source"]).read_bytes().decode()[citation["start"] : citation["end"]]
        assert span.split() == citation["text"].split()

    (tmp_path / "claims.csv").write_text("Claim\n" + "\n".join(claims))
    assert cli("index", HANDBOOK, "-o", tmp_path / "index").exit_code == 0
    assert (
        json.loads(verify("--index", tmp_path / "index", "--json", input="\n".join(claims)).stdout)
        == verdicts
    )
    assert (
        json.loads(verify("--docs", HANDBOOK, "--json", "--claims", tmp_path / "claims.csv").stdout)
        == verdicts
    )
    assert factkit.verify(claims, docs=HANDBOOK, **models) == verdicts


def test_split_checks_a_wrapped_passage_by_sentence(verify):
    result = verify(
        "--docs", HANDBOOK, "--split", "--json", input="Refunds take\n30 days. Delivery is free.\n"
    )
    claims = {item["id"]: item["claim"] for item in json.loads(result.stdout)}
    assert claims == {"1.1": "Refunds take 30 days.", "1.2": "Delivery is free."}


@pytest.mark.parametrize(
    ("sentences", "statuses"),
    [
        ([("a", "yes", 1)], [0, 0, 0]),
        ([], [0, 0, 1]),
        ([("a", "no", 1)], [0, 1, 1]),
        ([("a", "yes", 1), ("b", "no", 0.6)], [0, 1, 1]),
    ],
)
def test_the_exit_status_as_a_gate(verify, monkeypatch, sentences, statuses):
    monkeypatch.setattr(factkit.Verifier, "verify", lambda *_: [verdict(*sentences)])
    gates = [[], ["--fail-on", "refuted"], ["--fail-on", "unsupported"]]
    assert [verify("claim", "--docs", HANDBOOK, *gate).exit_code for gate in gates] == statuses


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["claim"], "--docs PATH"),
        (["--docs", HANDBOOK], "no claims"),
        ([" ", "--docs", HANDBOOK], "claim 1: the claim is empty"),
        (["claim", "--docs", HANDBOOK / "returns.md", HANDBOOK / "shop.html"], "is a file, not a claim"),
        (["claim", "--index", HANDBOOK], "is not an index"),
    ],
)
def test_mistakes_exit_with_2(verify, arguments, message):
    result = verify(*arguments, input="")
    assert result.exit_code == 2 and message in result.stderr


def test_any_run_with_the_three_verdicts_can_be_the_model(tiny_run, tiny_backbone, models):
    [result] = factkit.verify("Refunds take 30 days.", HANDBOOK, **models | {"model": tiny_run.path})
    assert sum(result["probabilities"].values()) == pytest.approx(1)
    with pytest.raises(FactkitError, match="gives no verdicts"):
        factkit.verify("claim", HANDBOOK, **models | {"model": factkit.load(tiny_backbone, reader="arct")})


def test_the_claims_and_the_report_are_never_evidence(verify, tmp_path):
    (tmp_path / "facts.txt").write_text("The lamp is old.")
    (claims := tmp_path / "claims.txt").write_text("The lamp is red.")
    for _ in range(2):
        result = verify("--claims", claims, "--docs", tmp_path, "--html", tmp_path / "report.html", "--json")
        assert [item["text"] for item in json.loads(result.stdout)[0]["evidence"]] == ["The lamp is old."]


def test_a_title_boost_does_not_raise_relevance(models, tmp_path):
    (tmp_path / "lamp.txt").write_text("It is old.")
    boosted = models | {"retriever": models["retriever"] | {"title_boost": 1000}}
    [plain] = factkit.verify("The Lamp is red.", tmp_path, **models)
    assert plain["evidence"] and factkit.verify("The Lamp is red.", tmp_path, **boosted) == [plain]


@pytest.mark.parametrize(
    ("sentences", "read"),
    [
        ([("a", "yes", 0.9), ("a", "no", 0.9), ("b", "no", 0.2)], ["yes"]),
        ([("a", "other", 0.9), ("a", "maybe", 0.9), ("b", "no", 0.9)], ["other", "maybe"]),
        ([*[("a", "yes", 0.99)] * 4, ("b", "no", 0.6)], ["yes", "no"]),
        ([("a", "half", 0.9), ("a", "half", 0.9), ("b", "no", 0.01)], ["half", "half"]),
    ],
)
def test_fast_reads_until_a_side_is_taken_and_then_only_rival_documents(sentences, read):
    hits, readings = as_hits(sentences), []
    while wanted := next_to_read(hits, readings, lazily=True):
        readings += [Reading(hit, Judge().read("claim", [[hit.evidence]])[0]) for hit in wanted]
    assert [reading.hit.evidence.text for reading in readings] == read
    lazy, full = decide("1", "claim", [item.hit for item in readings], Judge(), 0), verdict(*sentences)
    assert (lazy["label"], lazy["conflict"]) == (full["label"], full["conflict"])


def test_claims_verified_together_or_fast_get_the_same_labels(verify, models):
    claims = ["Refunds take 30 days.", "Delivery is free.", "The shop is open on Sundays.", "Zebras."]
    verifier = factkit.Verifier(HANDBOOK, **models)
    alone, together = [verifier.verify(claim)[0] for claim in claims], verifier.verify(claims)
    for first, second in zip(alone, together, strict=True):
        assert first["probabilities"] == pytest.approx(second["probabilities"], abs=1e-4)
    fast = json.loads(verify(*claims, "--docs", HANDBOOK, "--json", "--fast").stdout)
    assert [item["label"] for item in fast] == [item["label"] for item in alone]


def test_fast_prediction_reads_the_two_most_relevant_sentences_and_cites_all(tiny_run, models):
    run = factkit.load(tiny_run.path, fast=True)
    run._ranker = factkit.Retriever.create(models["retriever"])
    evidence = tuple(Evidence(text, id=text) for text in ("old lamp", "red river", "blue town", "bread"))
    [scores] = run._ranker.relevance([factkit.Query("The lamp is red.", evidence)])
    ranked = [item for _, item in sorted(zip(scores, evidence, strict=True), reverse=True)]
    [fast] = run.predict(factkit.Example("1", "The lamp is red.", evidence))
    [expected] = tiny_run.predict(factkit.Example("1", "The lamp is red.", tuple(ranked[:2])))
    assert fast["probabilities"] == expected["probabilities"]
    assert cited(fast)[2:] == [(item.text, None) for item in ranked[2:]]


def test_a_gate_does_not_skip_an_unreadable_document(verify, tmp_path):
    (tmp_path / "a.txt").write_text("The lamp is old.")
    (tmp_path / "b.txt").write_bytes("The café is not red.".encode("cp1252"))
    assert verify("The café is red.", "--docs", tmp_path).exit_code == 0
    result = verify("The café is red.", "--docs", tmp_path, "--fail-on", "refuted")
    assert result.exit_code == 2 and "b.txt" in result.stderr
