"""The comparators and the baselines, each against its definition written as plain loops."""

import math
from collections import Counter

import torch
from pytest import approx
from support import toy_records, write_jsonl
from torch.nn.functional import cosine_similarity

import factkit
from factkit import Aggregator, Encoder, Encoding, Evidence, Query, Row, Task, Tokens
from factkit.modeling.model import rows_of


def built(spec, width=4):
    torch.manual_seed(0)
    aggregator = Aggregator.create(spec)
    aggregator.build(width, 3)
    return aggregator


def attend(attention, query, nodes):
    weights = torch.cat([attention.score(torch.cat([query, node])) for node in nodes]).softmax(0)
    return sum(weight * node for weight, node in zip(weights, nodes, strict=True))


def test_gear():
    gear, nodes, claim = built("gear"), torch.randn(3, 4), torch.randn(4)
    h = nodes
    for layer in gear.reasoning:
        h = [attend(layer, node, h) for node in h]
    scores = gear(Encoding(nodes[None], torch.ones(1, 3, dtype=bool), claim[None])).scores[0]
    torch.testing.assert_close(scores, gear.classifier(attend(gear.attention, claim, h)))


def test_kgat():
    kgat, states, z = built("kgat"), torch.randn(2, 5, 4), torch.randn(2, 4)
    kinds = torch.tensor([[1, 1, 1, 2, 2], [1, 2, 2, 0, 0]])  # Evidence, claim, padding.
    tokens = [states[n][kinds[n] > 0] for n in range(2)]
    kernels = [(1, 0.001), *((0.95 - 0.1 * k, 0.1) for k in range(20))]

    def K(token, others):
        cosines = cosine_similarity(token[None], others).tolist()
        sums = (sum(math.exp(-((c - mu) ** 2) / (2 * sigma**2)) for c in cosines) for mu, sigma in kernels)
        return 0.1 * torch.tensor([math.log(max(total, 1e-10)) for total in sums])

    def message(q, p):
        return (
            torch.cat([kgat.select_token(K(token, tokens[p])) for token in tokens[q]]).softmax(0) @ tokens[q]
        )

    phi = [
        torch.stack([K(c, states[n][kinds[n] == 1]) for c in states[n][kinds[n] == 2]]).mean(0)
        for n in range(2)
    ]
    selection = kgat.select_node(torch.stack(phi))[:, 0].softmax(0)
    v = [torch.cat([z[p], attend(kgat.attention, z[p], [message(q, p) for q in range(2)])]) for p in range(2)]
    expected = selection @ kgat.classifier(torch.stack(v)).softmax(-1)
    given = Tokens(states[None], kinds[None] > 0, kinds[None] == 2)
    result = kgat(Encoding(z[None], torch.ones(1, 2, dtype=bool), z[:1], tokens=given))
    torch.testing.assert_close(kgat.probabilities(result.scores)[0], expected, atol=1e-4, rtol=0)


def test_pair_mixes_each_sentences_own_verdict():
    pair, nodes = built("pair"), torch.randn(1, 3, 4)
    result = pair(Encoding(nodes, torch.ones(1, 3, dtype=bool), nodes[:, 0]))
    alone = pair(Encoding(nodes.transpose(0, 1), torch.ones(3, 1, dtype=bool), nodes[0])).scores.softmax(-1)
    torch.testing.assert_close(result.scores.softmax(-1), result.weights @ alone)


def test_the_encoder_gives_tokens_only_when_asked_and_the_same_nodes(tiny_backbone):
    rows = [Row("red lamp", (Evidence("old " * 20), Evidence("blue"))), Row("river", (Evidence("the town"),))]
    encoder = Encoder.create({"type": "transformer-xh", "backbone": tiny_backbone})
    encoder.fit(rows)
    plain = encoder.eval()(encoder.prepare(rows))
    encoder.give_tokens()
    full = encoder(encoder.prepare(rows))
    assert plain.tokens is None
    assert full.tokens.mask.sum(-1).tolist() == [[25, 6], [6, 0]]
    assert full.tokens.in_claim.sum(-1).tolist() == [[2, 2], [1, 0]]
    torch.testing.assert_close(full.nodes, plain.nodes, atol=1e-5, rtol=0)
    torch.testing.assert_close(full.tokens.states[:, :, 0][full.mask], full.nodes[full.mask])


def baseline(aggregator, records, folder):
    data = {"reader": "jsonl", "train": write_jsonl(folder / "train.jsonl", records)}
    run = factkit.train(
        {"data": data, "model": {"encoder": "text-hash", "aggregator": aggregator}}, folder / "run"
    )
    return Counter(
        item["label"] for item in run.predict({"claim": str(n), "evidence": "a"} for n in range(1500))
    )


def test_majority_wins_by_one_example(tmp_path):
    records = [*toy_records(), {"id": "x", "claim": "a", "label": "REFUTES"}]
    assert baseline("majority", records, tmp_path) == {"REFUTES": 1500}


def test_random_ignores_the_training_labels(tmp_path):
    assert list(baseline("random", toy_records()[::3], tmp_path).values()) == approx([500] * 3, abs=60)


def alone(nodes, claim):
    return Encoding(nodes[None], torch.ones(1, len(nodes), dtype=bool), claim[None])


def test_han():
    han, nodes, claim = built({"type": "han", "hidden": 5}), torch.randn(3, 4), torch.randn(4)
    s, c = han.project(nodes).tanh(), han.project(claim).tanh()
    gated = torch.stack([torch.lerp(c, s_i, han.gate(torch.cat([s_i, c])).sigmoid()) for s_i in s])
    pairs = []
    for s_i, gated_i in zip(s, gated, strict=True):
        h = han.merge(torch.cat([s_i, (gated @ han.coherence(gated_i)).softmax(0) @ s])).tanh()
        pairs.append(han.match(torch.cat([c, h, c * h, (c - h).abs()])).tanh())
    pairs = torch.stack(pairs)
    expected = han.classifier(han.entailment(pairs)[:, 0].tanh().softmax(0) @ pairs)
    torch.testing.assert_close(han(alone(nodes, claim)).scores[0], expected)


def test_the_verdict_perceptron_reads_each_labels_highest_probabilities():
    model, nodes = built({"type": "verdict-perceptron", "top": 3}), torch.randn(2, 4)
    highest = [[*sorted(label, reverse=True), 0] for label in model.classifier(nodes).softmax(-1).T.tolist()]
    expected = torch.tensor(highest)[:, 0].log() + model.perceptron(torch.tensor(highest).flatten())
    torch.testing.assert_close(model(alone(nodes, nodes[0])).scores[0], expected)


def test_an_evidence_set_is_a_sentence_with_those_of_the_pages_that_it_names_or_links_to():
    evidence = (
        Evidence("Up is by Pixar.", "Up (film)", "Up_film:0"),
        Evidence("It is in that town.", "Pixar", "Pixar:0", links=("Emeryville",)),
        Evidence("It is small.", "Emeryville", "Emeryville:0"),
        Evidence("It is no Pixarian song.", "Up (album)", "Up_album:0"),
    )
    [row] = rows_of(Query("claim", evidence), Task(), evidence_sets=True)
    assert [item.text for item in row.evidence] == [
        "Up is by Pixar. Pixar. It is in that town.",
        "It is in that town. Emeryville. It is small.",
        "It is small.",
        "It is no Pixarian song.",
    ]
