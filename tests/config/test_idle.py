import pytest

import factkit
from factkit.config.jsonnet import shipped_configs

PLAIN = {"data": {"reader": "jsonl", "train": "a"}, "model": {"encoder": "text-hash", "aggregator": "max"}}


@pytest.mark.parametrize(
    ("idle", "other", "mended"),
    [
        ("model.coherence.sti=false", [], "model.topics=lda"),
        (
            "model.coherence.heads=2",
            ["model.topics=lda", "model.coherence.tc_ee=false"],
            "model.coherence.tc_ee=true",
        ),
        ("model.evidence_weight=1", ["model.join_evidence=true"], "model.join_evidence=false"),
        ("model.evidence_loss=hinge", ["model.evidence_weight=0"], "model.evidence_weight=1"),
        ("trainer.pretrained_lr=0.1", [], "model.encoder=transformer-xh"),
        ("trainer.trained_layers=2", [], "model.encoder=transformer-xh"),
        ("trainer.cache_frozen=true", ["model.encoder=transformer-xh"], "trainer.trained_layers=1"),
        ("trainer.patience=1", [], "data.dev=b"),
        ("trainer.sample_seed=1", [], "trainer.max_examples=9"),
        ("shortlist=2", ["model.max_evidence=2"], "model.max_evidence=3"),
        ("data.retriever.boost_above=0.5", ["data.retriever=rerank"], "data.retriever.title_boost=2"),
    ],
)
def test_an_option_with_no_effect_is_named(idle, other, mended, caplog):
    factkit.check(PLAIN, [*other, idle, mended])
    assert not caplog.text
    factkit.check(PLAIN, [*other, idle])
    [message] = caplog.messages
    assert idle.partition("=")[0].rpartition(".")[2] in message and "has no effect" in message


def test_no_shipped_config_has_one(caplog):
    for name in (*shipped_configs(), *shipped_configs("pipeline")):
        factkit.check(name)
    assert not caplog.text
