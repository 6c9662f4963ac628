import pytest
import torch
import transformers
from support import make_checkpoint

import factkit
from factkit import Encoder, Evidence, FactkitError, Row, Task

FAMILIES = ["bert", "roberta", "distilbert", "deberta", "deberta-v2"]
ROWS = [
    Row(
        "the lamp is red",
        (Evidence("bread needs flour " * 15, "town"), Evidence("old"), Evidence("is not red")),
    ),
    Row("the river is blue", (Evidence("the river is near the town"),)),
]


@pytest.fixture(scope="module", params=FAMILIES)
def backbone(request, tmp_path_factory):
    return make_checkpoint(tmp_path_factory.mktemp(request.param), request.param)


def fitted(backbone, **options):
    encoder = Encoder.create({"type": "transformer-xh", "backbone": backbone, **options})
    encoder.fit(ROWS)
    return encoder.eval()


def encode(encoder, rows=ROWS):
    return encoder(encoder.prepare(rows))


def reference(auto, backbone):
    """transformers' own output for each pair alone."""
    model, tokenizer = (
        auto.from_pretrained(backbone).eval(),
        transformers.AutoTokenizer.from_pretrained(backbone),
    )
    typed = getattr(model.config, "type_vocab_size", 0) > 1
    return [
        model(**tokenizer(premise, row.claim, return_tensors="pt", return_token_type_ids=typed))
        for row in ROWS
        for premise in row.premises
    ]


@pytest.mark.parametrize("hops", [0, 1, 3])
def test_a_fresh_encoder_equals_its_backbone(backbone, hops):
    encoding = encode(fitted(backbone, hops=hops))
    expected = torch.cat(
        [output.last_hidden_state[:, 0] for output in reference(transformers.AutoModel, backbone)]
    )
    assert encoding.mask.tolist() == [[True, True, True], [True, False, False]]
    torch.testing.assert_close(encoding.nodes[encoding.mask], expected, atol=1e-4, rtol=0)


def test_the_kept_head_gives_the_checkpoints_logits_by_name(backbone):
    encoder = fitted(backbone, keep_head=True)
    encoding, (weight, bias) = encode(encoder), encoder.pretrained_head(Task())
    outputs = reference(transformers.AutoModelForSequenceClassification, backbone)
    expected = torch.cat([output.logits for output in outputs])[:, [1, 0, 2]]
    torch.testing.assert_close(encoding.nodes[encoding.mask] @ weight.T + bias, expected, atol=1e-4, rtol=0)


def test_hops_link_one_claims_sentences_and_no_others(tiny_backbone):
    encoder = fitted(tiny_backbone, hops=2)
    for hop in encoder.hop_layers:
        torch.nn.init.normal_(hop.merge.weight, std=0.2)
    before = encode(encoder).nodes
    after = encode(encoder, [Row(ROWS[0].claim, (*ROWS[0].evidence[:2], Evidence("castle"))), ROWS[1]]).nodes
    assert not torch.allclose(before[0, 0], after[0, 0], atol=1e-3)
    torch.testing.assert_close(before[1, 0], after[1, 0], atol=1e-4, rtol=0)


def test_cached_frozen_layers_change_nothing_and_are_not_run_again(backbone):
    expected = encode(fitted(backbone, hops=1))
    encoder = fitted(backbone, hops=1)
    encoder.freeze(1, cache=True)
    encode(encoder)
    runs = []
    encoder.checkpoint.layers[0].register_forward_hook(lambda *_: runs.append(1))
    cached = encode(encoder)
    assert not runs
    torch.testing.assert_close(cached.nodes[cached.mask], expected.nodes[expected.mask], atol=1e-4, rtol=0)


def test_the_cache_follows_the_weights(tiny_backbone):
    first, second = fitted(tiny_backbone, hops=0), fitted(tiny_backbone, hops=0)
    torch.nn.init.normal_(second.checkpoint.layers[0].output.dense.weight)
    for encoder in (first, second):
        encoder.freeze(1, cache=True)
    assert not torch.allclose(encode(first).nodes, encode(second).nodes, atol=1e-3)


def test_long_pairs_are_cut_and_typed_special_tokens_stay_text(tiny_backbone):
    encoder = fitted(tiny_backbone, max_length=24)
    [[pair]] = encoder.prepare([Row("red [SEP]", (Evidence("old " * 99),))])
    assert len(pair) == 24
    assert list(pair.tokens[0]).count(encoder.checkpoint.tokenizer.sep_token_id) == 2


def test_a_checkpoint_of_another_family_stands_in_for_a_run_but_takes_no_hops(tmp_path):
    albert = make_checkpoint(tmp_path, "albert", ["NEUTRAL", "CONTRADICTION", "ENTAILMENT"])
    with pytest.raises(FactkitError, match="not 'albert'"):
        fitted(albert)
    [prediction] = factkit.load(albert).predict([{"claim": ROWS[1].claim, "evidence": ROWS[1].premises}])
    expected = reference(transformers.AutoModelForSequenceClassification, albert)[-1].logits[0].softmax(-1)
    assert list(prediction["probabilities"].values()) == pytest.approx(expected.tolist()[::-1], abs=1e-5)


def test_a_checkpoint_with_unnamed_labels_is_refused(tmp_path):
    with pytest.raises(FactkitError, match="no NLI checkpoint"):
        factkit.load(make_checkpoint(tmp_path, "bert", ["LABEL_0", "LABEL_1", "LABEL_2"]))


def test_lean_deberta_attention_has_transformers_gradients_and_follows_its_weights(tmp_path):
    backbone = make_checkpoint(tmp_path, "deberta-v2")
    ours, theirs = fitted(backbone, hops=0), transformers.AutoModel.from_pretrained(backbone).eval()
    inputs = ours.checkpoint.inputs([pair for row in ours.prepare(ROWS) for pair in row])
    for _ in range(2):
        for model in (ours.checkpoint.model, theirs):
            model.zero_grad()
            model(**inputs).last_hidden_state[:, 0, :5].sum().backward()
            torch.optim.SGD(model.parameters(), 0.01).step()
        with torch.no_grad():
            first, second = (
                model(**inputs).last_hidden_state[:, 0] for model in (ours.checkpoint.model, theirs)
            )
        torch.testing.assert_close(first, second, atol=1e-3, rtol=0)


def test_the_layer_under_the_first_hop_is_cached_too(tiny_backbone):
    plain, cached = fitted(tiny_backbone, hops=2), fitted(tiny_backbone, hops=2)
    torch.nn.init.normal_(plain.hop_layers[0].merge.weight, std=0.2)
    cached.load_state_dict(plain.state_dict())
    cached.freeze(1, cache=True)
    assert cached.cache.depth == 1
    torch.testing.assert_close(encode(cached).nodes, encode(plain).nodes, atol=1e-4, rtol=0)


@pytest.mark.parametrize("reads_tokens", [False, True])
def test_a_wholly_frozen_backbone_runs_once_and_its_hop_still_learns(backbone, reads_tokens):
    plain, cached = (fitted(backbone, hops=1, keep_head=True) for _ in range(2))
    torch.nn.init.normal_(plain.hop_layers[0].merge.weight, std=0.2)
    cached.load_state_dict(plain.state_dict())
    for encoder in (plain, cached) if reads_tokens else ():
        encoder.give_tokens()
    cached.freeze(0, cache=True)
    encode(cached, ROWS[::-1])
    cached.checkpoint.layers[-1].register_forward_hook(lambda *_: pytest.fail("the backbone ran again"))
    found, expected = encode(cached), encode(plain)
    torch.testing.assert_close(
        (found.nodes, found.claim), (expected.nodes, expected.claim), atol=1e-4, rtol=0
    )
    if reads_tokens:
        real = expected.tokens.mask
        torch.testing.assert_close(found.tokens.states[real], expected.tokens.states[real], atol=1e-4, rtol=0)
    found.nodes.sum().backward()
    assert cached.hop_layers[0].value.weight.grad.any()


def test_the_cached_output_follows_the_top_layers_weights(tiny_backbone):
    first, second = fitted(tiny_backbone, hops=0), fitted(tiny_backbone, hops=0)
    torch.nn.init.normal_(second.checkpoint.layers[-1].output.dense.weight)
    for encoder in (first, second):
        encoder.freeze(0, cache=True)
    assert not torch.allclose(encode(first).nodes, encode(second).nodes, atol=1e-3)
