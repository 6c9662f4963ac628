"""`factkit.testing` passes sound components, and rejects each flaw with the right words.

Each component below is sound until it is given the name of a flaw.
"""

import pickle
import subprocess
import sys
from dataclasses import replace
from random import Random

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from factkit import (
    Aggregation,
    Aggregator,
    Augmenter,
    Encoder,
    Encoding,
    Evidence,
    Example,
    Hit,
    Reader,
    Retriever,
    Task,
    TopicEncoder,
    testing,
)

NOISE = Random()  # A generator that the checks cannot seed.


def noise():
    return NOISE.uniform(1, 9)


class Flawed:
    def __init__(self, flaw=None):
        super().__init__()
        self.flaw = flaw

    def either(self, flaw, broken, sound):
        return broken if self.flaw == flaw else sound


class ToyEncoder(Flawed, Encoder):
    def fit(self, rows):
        self.load(None)
        self.scale = self.either("unsaved", 2, self.either("unseeded", noise(), 1))

    def save(self, folder):
        if self.flaw == "pickle":
            torch.save(self.state_dict(), folder / "weights.bin")

    def load(self, folder):
        self.width = self.either("no width", None, 4)
        self.layer = nn.Linear(2, 4)
        self.scale = 1

    def prepare(self, rows):
        return [
            torch.tensor([[len(row.claim), len(text)] for text in self.texts(row)]) / 50
            for row in self.either("drops a row", rows[1:], rows)
        ]

    def texts(self, row):
        return self.either("no choice", [item.text for item in row.evidence], row.premises)

    def forward(self, prepared):
        nodes = self.scale * self.layer(pad_sequence(prepared, batch_first=True))
        mask = pad_sequence([torch.ones(len(row), dtype=torch.bool) for row in prepared], batch_first=True)
        nodes = {
            "narrow": nodes[..., :3],
            "nan padding": nodes / mask[..., None],
            "random": nodes + noise(),
            "batch mean": nodes - nodes.mean(0),
            "root of zero": nodes + (nodes * 0).sqrt(),
            "detached": nodes.detach(),
        }.get(self.flaw, nodes)
        mask = {"inverted mask": ~mask, "float mask": mask.float()}.get(self.flaw, mask)
        return Encoding(nodes, mask, self.either("mean over padding", nodes.mean(1), nodes[:, 0]))

    def loss(self, encoding, targets):
        return self.either("loss a row", encoding.claim.sum(1), encoding.claim.square().mean())


class ToyAggregator(Flawed, Aggregator):
    def build(self, width, outputs):
        self.layer = nn.Linear(self.either("crash", 1, width), self.either("three outputs", 3, outputs))
        self.offset = {"plain tensor": torch.randn(outputs), "unseeded": noise()}.get(self.flaw, 0)

    def forward(self, encoding):
        mask = encoding.mask[..., None]
        nodes = encoding.nodes.mul_(mask) if self.flaw == "in place" else encoding.nodes * mask
        pooled = {
            "no mask": encoding.nodes.mean(1),
            "counts padding": nodes.mean(1),
            "batch mean": nodes.sum(1) - nodes.sum(1).mean(0),
            "random": nodes.sum(1) + noise(),
            "norm of zero": (nodes * nodes.square().sum(-1, keepdim=True).sqrt()).sum(1),
            "detached": nodes.sum(1).detach(),
        }.get(self.flaw, nodes.sum(1))
        scores = self.layer(pooled) + self.offset
        return self.either("bare tensor", scores, Aggregation(scores))

    def loss(self, scores, labels):
        losses = super().loss(scores, labels)
        return {"mean loss": losses.mean(), "wrong sign": -losses}.get(self.flaw, losses)

    def probabilities(self, scores):
        return self.either("sigmoid", scores.sigmoid(), scores.softmax(-1))


class ToyTopics(Flawed, TopicEncoder):
    def fit(self, texts, seed):
        self.prior = self.either("unseeded", noise(), len(texts))

    def transform(self, texts):
        counts = np.array([[text.count(letter) for letter in "aeo"] for text in texts])
        prior = {"no prior": 0, "random": noise(), "batch size": len(texts)}.get(self.flaw, self.prior)
        with np.errstate(invalid="ignore"):
            mixtures = (counts + prior) / (counts + prior).sum(1, keepdims=True)
        return {"counts": counts, "list": mixtures.tolist()}.get(self.flaw, mixtures)

    def topic_words(self):
        return self.either("transposed", np.eye(5, 3), np.eye(3, 5))

    def save(self, folder):
        (folder / "prior.txt").write_text(str(self.either("unsaved", 1, self.prior)))
        if self.flaw == "pickle":
            (folder / "model.json").write_bytes(pickle.dumps(self.prior))
        if self.flaw == "false safetensors":
            (folder / "model.safetensors").write_bytes(pickle.dumps(self.prior))

    def load(self, folder):
        self.prior = float((folder / self.either("wrong file", "other.txt", "prior.txt")).read_text())


class ToyReader(Flawed, Reader):
    def read(self, path):
        second = Example("2", "Bees swim.", (Evidence("Bees fly."),), "REFUTES")
        changes = {
            "same id": {"id": "1"},
            "number id": {"id": 2},
            "blank claim": {"claim": " "},
            "string evidence": {"evidence": ("Bees fly.",)},
            "flat gold": {"gold": ("Bee:0",)},
            "unknown label": {"label": "maybe"},
            "no label": {"label": None},
            "choices": {"choices": ("a", "b")},
            "random": {"claim": f"Claim {noise()}"},
        }.get(self.flaw, {})
        examples = [Example("1", "Bees fly.", label="SUPPORTS"), replace(second, **changes)]
        return iter({"empty": [], "dicts": [{"claim": "Bees fly."}]}.get(self.flaw, examples))

    def read_labelled(self, path):
        examples = list(self.read(path))
        return self.either("leak", [replace(item, claim=str(item.label)) for item in examples], examples)

    @property
    def task(self):
        return self.either("one label", Task(("yes",)), Task())

    def metrics(self, examples, predictions):
        metrics = super().metrics(examples, predictions)
        return {"own metrics": {"f1": 1.0}, "array": metrics | {"f1": np.ones(2)}}.get(self.flaw, metrics)


class ToyAugmenter(Flawed, Augmenter):
    def augment(self, example, rng):
        variant = replace(example, claim=f"{example.claim} {self.either('unseeded', noise(), rng.random())}")
        if self.flaw == "needs evidence":
            len(example.evidence)
        return {
            "nothing": [],
            "copy": [replace(example, id="copy")],
            "no label": [replace(variant, label=None)],
            "no choices": [replace(variant, choices=())],
        }.get(self.flaw, [variant])


class ToyRetriever(Flawed, Retriever):
    def retrieve(self, queries, index):
        shift = {"random": noise(), "batch size": len(queries)}.get(self.flaw, 0)
        results = [self.search(query, index, shift) for query in queries]
        return self.either("drops empty", [hits for hits in results if hits], results)

    def search(self, query, index, shift):
        documents = {"everywhere": None, "empty is all": query.documents or None}.get(
            self.flaw, query.documents
        )
        hits = [Hit(hit.evidence, hit.score + shift) for hit in index.search(query.claim, 3, documents)]
        return {
            "nothing": [],
            "worst first": hits[::-1],
            "twice": hits[:1] + hits,
            "bare evidence": [hit.evidence for hit in hits],
            "invented": [Hit(Evidence("Made up."), 1.0)],
            "nan": [Hit(hit.evidence, float("nan")) for hit in hits],
        }.get(self.flaw, hits)


CHECKS = {
    ToyEncoder: testing.check_encoder,
    ToyAggregator: testing.check_aggregator,
    ToyTopics: testing.check_topic_encoder,
    ToyReader: lambda reader: testing.check_reader(reader, "claims.txt"),
    ToyAugmenter: testing.check_augmenter,
    ToyRetriever: testing.check_retriever,
}
FLAWS = {
    ToyEncoder: {
        "no width": "after fit, width must be set",
        "drops a row": "prepare must give one item a row",
        "narrow": r"nodes must have shape .* = \[6, 4, 4\], found \[6, 4, 3\]",
        "nan padding": "NaN or infinity in nodes",
        "float mask": "mask must be boolean",
        "inverted mask": "mask must be True for each of a row's sentences",
        "random": "two calls on the same rows disagree",
        "batch mean": "depend on the other rows",
        "mean over padding": "mask padded tokens and nodes",
        "no choice": "^with choices: the nodes ignore the choice",
        "unseeded": "two fits with the same seed disagree",
        "unsaved": "change after save and load",
        "pickle": "weights.bin, which is not JSON, text or safetensors",
        "root of zero": "gradient of layer.weight is not finite",
        "detached": "no gradient reaches the parameters",
        "loss a row": "auxiliary loss must have shape",
    },
    ToyAggregator: {
        "crash": "forward raised RuntimeError",
        "bare tensor": "must give an Aggregation, found Tensor",
        "three outputs": r"^with choices .*scores must have shape .* = \[6, 1\], found \[6, 3\]",
        "in place": "changes the nodes in place",
        "random": "two calls on the same nodes disagree",
        "no mask": "^without choices: masked nodes change the scores",
        "counts padding": "amount of padding changes the scores",
        "batch mean": "depend on the other rows",
        "unseeded": "two builds with the same seed disagree",
        "plain tensor": "change after save and load",
        "mean loss": r"loss must have shape \[examples\]",
        "sigmoid": "probabilities must sum to 1",
        "norm of zero": "gradient of the nodes is not finite",
        "detached": "no gradient reaches the nodes",
        "wrong sign": "loss and probabilities must agree",
    },
    ToyTopics: {
        "list": "transform must give a dense NumPy array",
        "transposed": "transform must give shape",
        "counts": "must sum to 1",
        "no prior": "that of '' sums to nan",
        "random": "two calls of transform",
        "batch size": "depends on the other texts",
        "unseeded": "two fits with the same seed disagree",
        "unsaved": "change after save and load",
        "wrong file": "load raised FileNotFoundError",
        "pickle": "model.json, which is not JSON, text or safetensors",
        "false safetensors": "model.safetensors, which is not JSON, text or safetensors",
    },
    ToyReader: {
        "one label": "two or more labels",
        "empty": "no examples in claims.txt",
        "dicts": "example 1: expected an Example",
        "same id": "2 examples have the id '1'",
        "number id": "example 2: the id must be a string",
        "blank claim": "claim must be text and not blank",
        "string evidence": "tuple of Evidence",
        "flat gold": "gold must be a tuple of groups",
        "unknown label": "unknown label 'maybe'",
        "no label": "example 2 has no label",
        "choices": "takes a tuple of 0 choices",
        "random": "reading the file twice gives different examples",
        "leak": "same claims and evidence as read",
        "own metrics": "metrics lack accuracy",
        "array": "metrics as JSON raised TypeError",
    },
    ToyAugmenter: {
        "nothing": "made no variant",
        "copy": "unchanged copy",
        "no label": "label must be one of SUPPORTS",
        "no choices": "with choices: the task takes a tuple of 2 choices",
        "needs evidence": "augment raised TypeError",
        "unseeded": "all randomness must come from `rng`",
    },
    ToyRetriever: {
        "nothing": "found nothing",
        "drops empty": "one list of hits for each query",
        "bare evidence": "expected a list of Hit",
        "invented": "not a sentence of the index",
        "nan": "score must be a finite number",
        "worst first": "best first",
        "twice": "listed twice",
        "everywhere": "outside `query.documents`",
        "empty is all": r"outside `query.documents`, which is \(\)",
        "random": "two calls on the same queries disagree",
        "batch size": "depend on the other queries",
    },
}


@pytest.mark.parametrize("toy", CHECKS)
def test_sound_component_passes_and_is_left_as_it_was(toy):
    component = toy()
    before = set(vars(component))
    CHECKS[toy](component)
    assert set(vars(component)) == before


@pytest.mark.parametrize(("toy", "flaw"), [(toy, flaw) for toy in FLAWS for flaw in FLAWS[toy]])
def test_flaw_is_named(toy, flaw):
    NOISE.seed(0)
    with pytest.raises(AssertionError, match=FLAWS[toy][flaw]):
        CHECKS[toy](toy(flaw))


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("capsul", "did you mean 'capsule'"),
        ({"type": "capsule", "iterations": 0}, "iterations: should be greater than 0"),
        (ToyAggregator, "an instance of Aggregator"),
        (ToyTopics(), "an instance of Aggregator"),
    ],
)
def test_what_is_no_such_component_is_refused(given, words):
    with pytest.raises(AssertionError, match=words):
        testing.check_aggregator(given)


def test_light_checks_import_neither_torch_nor_pytest(toy_file):
    script = """
import sys
from factkit.testing import check_augmenter, check_reader, check_retriever, check_topic_encoder
check_reader("jsonl", sys.argv[1])
check_retriever("bm25")
print(sorted({"torch", "pytest"} & sys.modules.keys()))
"""
    result = subprocess.run([sys.executable, "-c", script, toy_file], capture_output=True, text=True)
    assert result.stdout.strip() == "[]", result.stderr
