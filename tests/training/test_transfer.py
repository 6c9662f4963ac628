"""`train --from`."""

import json

import pytest
import torch
from pytest import approx
from support import toy_records

import factkit
from factkit import FactkitError

STILL = {"epochs": 1, "lr": 1e-12, "pretrained_lr": 0, "weight_decay": 0, "device": "cpu"}
OTHERS = [
    {"claim": "A zebra yodels.", "evidence": ["Quartz vexes."], "label": label} for label in factkit.VERDICTS
]


@pytest.fixture
def further(tiny_run, tmp_path):
    """Takes steps too small to show, on other words than the run has seen."""

    def run(origin=tiny_run, records=OTHERS, **settings):
        config = {"data": {"reader": "jsonl", "train": records}, "trainer": STILL}
        return factkit.train(
            config, tmp_path / "further", overrides=settings, start_from=origin, overwrite=True
        )

    return run


def scores(run):
    examples = [
        factkit.Query(item["claim"], (factkit.Evidence("The lamp is red."),)) for item in toy_records()
    ]
    with torch.no_grad():
        return run.model(run.model.prepare(examples)).scores


def test_everything_is_taken_and_named(tiny_run, toy_file, cli, tmp_path):
    (config := tmp_path / "mine.jsonnet").write_text(
        json.dumps(
            {"data": {"reader": "jsonl", "train": str(toy_file)}, "trainer": STILL | {"max_examples": 2}}
        )
    )
    result = cli("train", config, "--from", tiny_run.path, "-o", tmp_path / "run")
    assert (
        "encoder taken; topics taken; evidence_head taken; coherence taken; aggregator taken" in result.stderr
    )
    run = factkit.load(tmp_path / "run")
    assert run.config["start_from"] == str(tiny_run.path) and run.config["model"] == tiny_run.config["model"]
    torch.testing.assert_close(scores(run), scores(tiny_run))
    assert run.model.temperature == 1 != tiny_run.model.temperature  # It was fitted to other data.


def test_a_learnt_vocabulary_is_kept(further, toy_file, tmp_path):
    model = {"encoder": {"type": "bilstm-siamese", "sizes": [4], "embedding_width": 4}, "aggregator": "max"}
    config = {"data": {"reader": "jsonl", "train": toy_file}, "model": model, "trainer": {"epochs": 1}}
    origin = factkit.train(config, tmp_path / "lstm")
    torch.testing.assert_close(scores(further(origin)), scores(origin))


def test_labels_keep_their_weights_by_name(further, tiny_run):
    labels = ["partly", "refuted", "SUPPORTS", "satire"]
    run = further(
        records=[OTHERS[0] | {"label": label} for label in labels], **{"data.reader.labels": labels}
    )
    assert run.metrics["train"]["started_from"]["aggregator"] == "taken, but new for partly, satire"
    old, new = (each.model.aggregator.W.weight.split(10) for each in (tiny_run, run))
    torch.testing.assert_close((new[1], new[2]), (old[1], old[0]))
    assert not torch.allclose(new[0], old[2]) and not torch.allclose(new[3], old[2])


@pytest.mark.parametrize(
    ("settings", "new"),
    [
        ({"model.aggregator": "max"}, {"aggregator"}),
        ({"model.aggregator.dimension": 4, "model.encoder.max_length": 40}, {"aggregator"}),
        ({"model.topics.num_topics": 2}, {"topics", "coherence", "aggregator"}),
    ],
)
def test_a_changed_part_starts_anew_over_the_runs_encoder(further, tiny_run, settings, new):
    run = further(records=toy_records(), **settings)
    assert {
        part for part, fate in run.metrics["train"]["started_from"].items() if fate.startswith("new")
    } == new
    torch.testing.assert_close(run.model.encoder.state_dict(), tiny_run.model.encoder.state_dict())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model.encoder.keep_head": True}, "its keep_head is False, not True"),
        ({"model.encoder": "text-hash"}, "its type is 'transformer-xh', not 'text-hash'"),
        ({"origin": "."}, "start_from: . is neither a run folder nor a checkpoint"),
    ],
)
def test_what_cannot_be_taken_is_refused(further, settings, message):
    with pytest.raises(FactkitError, match=message):
        further(**settings)


def test_a_checkpoint_or_a_pipeline_stands_for_a_run(further, tiny_backbone, tiny_pipeline):
    [expected] = factkit.load(tiny_backbone).predict(OTHERS[0])
    for origin in (tiny_backbone, tiny_pipeline):
        assert further(origin).predict(OTHERS[0])[0]["probabilities"] == approx(
            expected["probabilities"], abs=1e-5
        )
