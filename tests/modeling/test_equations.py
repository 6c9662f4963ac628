"""TARSA's equations against small cases worked with plain loops or by hand."""

import math

import numpy as np
import pytest
import torch
from pytest import approx

from factkit import Aggregator, Encoding
from factkit.config.model import CoherenceConfig
from factkit.modeling.coherence import CoAttention, Coherence, TopicSelfAttention
from factkit.training.loss import attention_loss, cross_entropy, hinge
from factkit_plugins.aggregators.capsule import Capsule, leaky_softmax, route, squash
from factkit_plugins.encoders.transformer_xh import HopAttention


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def softmax(values):
    exponentials = np.exp(values)
    return exponentials / exponentials.sum()


def affine(layer, x):
    return layer.weight.numpy() @ x + (0 if layer.bias is None else layer.bias.numpy())


def standardise(x):
    return (x - x.mean()) / math.sqrt(x.var() + 1e-5)


def encoding(nodes, claim=None):
    nodes = torch.tensor([nodes], dtype=torch.float32)
    claim = nodes[:, 0] if claim is None else torch.tensor([claim], dtype=torch.float32)
    return Encoding(nodes, torch.ones(nodes.shape[:2], dtype=torch.bool), claim)


def co_attention_by_hand(module, queries, nodes):
    scores = []
    for node in nodes:
        hidden = affine(module.W_e, node)
        for query in queries:
            hidden = hidden + affine(module.W_c, query) * math.tanh(affine(module.W_l, query) @ node)
        scores.append(affine(module.w, np.tanh(hidden))[0])
    return softmax(scores)


def test_eq_2_and_3_hop_attention():
    hop = HopAttention(4)
    hop.merge.weight.normal_()
    h = torch.randn(1, 4, 4)
    real = h[0, :3].numpy()
    expected = []
    for h_i in real:
        weights = softmax([affine(hop.query, h_i) @ affine(hop.key, h_j) / 2 for h_j in real])
        h_hat = sum(weight * affine(hop.value, h_j) for weight, h_j in zip(weights, real, strict=True))
        expected.append(affine(hop.merge, np.concatenate([h_i, h_hat])))
    assert hop(h, torch.tensor([[True, True, True, False]]))[0, :3].numpy() == approx(
        np.array(expected), abs=1e-5
    )


def test_eq_4_topic_attention_with_a_k_that_the_heads_do_not_divide():
    module, t_e = TopicSelfAttention(topics=3, heads=2), torch.randn(1, 3, 3)
    x = [affine(module.project, t) for t in t_e[0].numpy()]
    W_q, W_k, W_v = module.multihead.in_proj_weight.numpy().reshape(3, 2, 2, 4)
    for i, result in enumerate(module(t_e, torch.ones(1, 3, dtype=torch.bool))[0]):
        heads = []
        for head in range(2):
            weights = softmax([(W_q[head] @ x[i]) @ (W_k[head] @ x_j) / math.sqrt(2) for x_j in x])
            heads.extend(sum(weight * (W_v[head] @ x_j) for weight, x_j in zip(weights, x, strict=True)))
        attended = affine(module.restore, affine(module.multihead.out_proj, np.array(heads)))
        assert result.numpy() == approx(t_e[0, i].numpy() + attended, abs=1e-5)


@pytest.mark.parametrize("query_count", [1, 4])
def test_eq_5_to_7_co_attention(query_count):
    module, queries, nodes = CoAttention(3, 5, 6), torch.randn(1, query_count, 3), torch.randn(1, 3, 5)
    expected = co_attention_by_hand(module, queries[0].numpy(), nodes[0, :2].numpy())
    assert module(queries, nodes, torch.tensor([[True, True, False]]))[0].tolist() == approx(
        [*expected, 0], abs=1e-6
    )


@pytest.mark.parametrize("off", [(), ("sti",), ("tc_ee",), ("tc_ce",), ("sti", "tc_ee", "tc_ce")])
def test_eq_8_evidence_capsules_and_ablations(off):
    P, t_c, t_e = torch.rand(3, 7), torch.randn(1, 3), torch.randn(1, 2, 3)
    layer = Coherence(4, P, CoherenceConfig(**dict.fromkeys(off, False), hidden=5))
    nodes = encoding(torch.randn(2, 4).tolist())
    H = [standardise(h) for h in nodes.nodes[0].numpy()]
    t_hat = (t_e if "tc_ee" in off else layer.tc_ee(t_e, nodes.mask))[0].numpy()
    alpha = beta = [0.5, 0.5]
    if "tc_ce" not in off:
        alpha = co_attention_by_hand(layer.tc_ce, t_c.numpy(), t_e[0].numpy())
    if "sti" not in off:
        topics = [affine(layer.project_words, p / np.linalg.norm(p)) for p in P.numpy()]
        beta = co_attention_by_hand(layer.sti, topics, H)
    expected = [[*(alpha[i] * standardise(t_hat[i])), *(beta[i] * H[i])] for i in range(2)]
    assert layer(nodes, t_c, t_e).nodes[0].numpy() == approx(np.array(expected), abs=1e-5)


def test_squash_and_leaky_softmax():
    assert squash(torch.tensor([3.0, 4.0])).tolist() == approx([0.6 * 25 / 26, 0.8 * 25 / 26])
    assert leaky_softmax(torch.tensor([math.log(2), math.log(5)])).tolist() == approx([2 / 8, 5 / 8])


def routing_by_hand(votes, p_hat, iterations):
    sentences, classes = range(len(votes)), range(len(votes[0]))
    b = np.zeros((len(sentences), len(classes)))
    for _ in range(iterations):
        gamma = [
            [p_hat[i] * math.exp(b[i, j]) / (1 + np.exp(b[i]).sum()) for j in classes] for i in sentences
        ]
        sums = [sum(gamma[i][j] * votes[i][j] for i in sentences) for j in classes]
        o = [s @ s / (1 + s @ s) * s / np.linalg.norm(s) for s in sums]
        b += [[votes[i][j] @ o[j] for j in classes] for i in sentences]
    return np.array(o)


def test_algorithm_1():
    votes, p_hat = 2 * torch.randn(1, 4, 3, 5), torch.rand(1, 4)
    assert route(votes, p_hat, 3)[0].numpy() == approx(
        routing_by_hand(votes[0].numpy(), p_hat[0].numpy(), 3), abs=1e-5
    )


@pytest.mark.parametrize("activation", ["share", "norm"])
def test_eq_9_and_10_capsules(activation):
    capsule = Capsule(dimension=2, activation=activation)
    capsule.build(4, 3)
    u = torch.randn(2, 4).numpy()
    norms, W = np.linalg.norm(u, axis=1), capsule.W.weight.numpy().reshape(3, 2, 4)
    inputs, p_hat = (u, norms) if activation == "norm" else ([*map(standardise, u)], norms / norms.sum())
    votes = [[W_j @ u_i for W_j in W] for u_i in inputs]
    result = capsule(encoding(u.tolist()))
    assert result.scores[0].numpy() == approx(
        np.linalg.norm(routing_by_hand(votes, p_hat, 3), axis=1), abs=1e-4
    )
    assert result.stances[0].numpy() == approx(np.linalg.norm(votes, axis=2), abs=1e-4)


def test_margin_loss_and_probabilities():
    lengths = torch.tensor([[0.7, 0.4, 0.05], [0.02, 0.96, 0.02]])
    assert Capsule().loss(lengths, torch.tensor([0, 1])).tolist() == approx([0.2**2 + 0.5 * 0.3**2, 0])
    assert Capsule().probabilities(lengths)[1, 1] == approx(1 / (1 + 2 * math.exp(-5 * 0.94)))


@pytest.mark.parametrize(
    ("name", "expected"), [("max", [3, 4]), ("sum", [4, 2]), ("mean", [2, 1]), ("attention", [2.8, -1.4])]
)
def test_pooling(name, expected):
    aggregator = Aggregator.create(name)
    aggregator.build(2, 2)
    for layer in aggregator.children():
        layer.load_state_dict({"weight": torch.eye(2), "bias": torch.zeros(2)})
    # Scaled products of ln 3 and 3 ln 3 give attention of 0.1 and 0.9.
    nodes = encoding([[1, 4], [3, -2]], claim=[math.sqrt(2) * math.log(3), 0])
    assert aggregator(nodes).scores[0].tolist() == approx(expected)


def test_evidence_losses_skip_what_is_unknown():
    logits = torch.tensor([[math.log(3), 0.5, 9], [5, 5, 5]])
    gold = torch.tensor([[1.0, 0, -1], [-1, -1, -1]])
    assert cross_entropy(logits, gold).tolist() == approx(
        [(math.log(4 / 3) + math.log(1 + math.exp(0.5))) / 2, 0]
    )
    assert hinge(logits, gold).tolist() == approx([1 - math.log(3) + 0.5, 0])


def test_in_the_joint_form_alpha_times_beta_scales_the_whole_capsule():
    layer = Coherence(4, torch.rand(3, 7), CoherenceConfig(tc_ee=False, hidden=5, form="joint"))
    nodes, t = encoding(torch.randn(2, 4).tolist()), torch.rand(1, 3, 3).softmax(-1)
    poses = torch.cat([t[:, 1:].sqrt(), nodes.nodes], -1)
    torch.testing.assert_close(layer(nodes, t[:, 0], t[:, 1:]).nodes, poses)
    for attention in (layer.tc_ce, layer.sti):
        attention.w.weight.normal_()
    capsules = layer(nodes, t[:, 0], t[:, 1:])
    product = capsules.topical_weights * capsules.semantic_weights
    assert capsules.topical_weights[0, 0] != 0.5 != capsules.semantic_weights[0, 0]
    torch.testing.assert_close(capsules.activations, product / product.sum())
    torch.testing.assert_close(capsules.nodes, 2 * capsules.activations[..., None] * poses)


def test_the_attention_loss_skips_rows_without_gold():
    shares = torch.tensor([[0.5, 0.25, 0.25], [1, 0, 0], [1, 0, 0]])
    gold = torch.tensor([[1.0, 1, 0], [0, 0, -1], [-1, -1, -1]])
    assert attention_loss(shares, gold).tolist() == approx([1.5 * math.log(2), 0, 0])
