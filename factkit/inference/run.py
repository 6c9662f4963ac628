"""A trained run, or an NLI checkpoint in its place, ready to predict."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from factkit.config.model import ModelConfig
from factkit.data import Example, Prediction
from factkit.errors import FactkitError
from factkit.files import located, read_json
from factkit.files.downloads import Location
from factkit.files.native import parse_example
from factkit.inference.retrieval import EvidenceFinder
from factkit.inference.run_folder import RunFolder
from factkit.inference.shortlist import predict_shortlisted
from factkit.inference.splits import read_split
from factkit.interfaces.reader import Reader
from factkit.interfaces.retriever import Retriever
from factkit.modeling.devices import choose_device
from factkit.modeling.model import Model
from factkit.modeling.prediction import add_stances, predict_batch, windows
from factkit.options import build
from factkit.progress import track

Spec = str | dict[str, Any]
Input = Example | Mapping[str, Any] | str
"""An example, a record of the native format, or a bare claim."""


class Run:
    """Made by `factkit.load` and `factkit.train`."""

    def __init__(
        self,
        model: Model,
        config: dict[str, Any],
        path: Path | None,
        reader: Spec | None = None,
        corpus: str | Path | None = None,
        retriever: Spec | None = None,
        fast: bool = False,
    ) -> None:
        self.model = model
        self.config = config
        self.path = path
        self.fast = fast
        self._reader, self._corpus, self._retriever = reader, corpus, retriever

    @property
    def metrics(self) -> dict[str, Any]:
        """The dev and test figures of the kept epoch. A checkpoint has none."""
        return read_json(RunFolder(self.path).metrics) if self.path else {}

    @cached_property
    def reader(self) -> Reader:
        own = self.config["data"]["reader"]
        # The bare name of the run's own reader keeps its options, such as its labels.
        if not self._reader or (isinstance(own, dict) and self._reader == own["type"]):
            return self._own(Reader)
        return Reader.create(self._reader)

    @cached_property
    def finder(self) -> EvidenceFinder:
        corpus: Any = Location | None
        retriever = Retriever.create(self._retriever) if self._retriever else self._own(Retriever)
        return EvidenceFinder(
            corpus=str(self._corpus) if self._corpus else build(corpus, self.config["data"].get("corpus")),
            retriever=retriever and retriever.to(self.model.temperature.device.type),
            reader=self.reader if self._corpus and self._reader else self._own(Reader),
        )

    @cached_property
    def _ranker(self) -> Retriever:
        return Retriever.create("rerank").to(self.model.temperature.device.type)

    def predict(self, examples: Iterable[Input] | Input) -> list[Prediction]:
        """One prediction an input, in order. Claims that come without evidence have it retrieved."""
        return list(self.stream([examples] if isinstance(examples, Example | Mapping | str) else examples))

    def stream(self, examples: Iterable[Input], stances: bool = True) -> Iterator[Prediction]:
        """As `predict`, holding one batch in memory at a time."""
        parsed = (self._example(item, position) for position, item in enumerate(examples, 1))
        for batch in windows(parsed, lambda example: example):
            if any(example.evidence is None for example in batch):
                batch = self.finder.attach(batch)
            if self.fast:
                yield from predict_shortlisted(self.model, batch, self._ranker)
                continue
            predictions = predict_batch(self.model, batch)
            if stances and self.model.config.join_evidence and not self.model.task.multiple_choice:
                add_stances(self.model, batch, predictions)
            yield from predictions

    def evaluate(self, path: str | Path) -> dict[str, Any]:
        """The reader's metrics on a labelled file."""
        examples = read_split(self.reader, Path(path), self.model.task)
        ready = self.finder.attach(examples)
        predictions = list(track(self.stream(ready, stances=False), "Predicting", len(ready)))
        return self.reader.metrics(examples, predictions) | self.finder.describe(examples)

    def _own(self, interface: type[Reader] | type[Retriever]) -> Any:
        if self.path:
            RunFolder(self.path).require_plugins(interface.registry.kind)
        spec = self.config["data"].get(interface.registry.kind)
        return spec and interface.create(spec)

    def _example(self, item: Input, position: int) -> Example:
        if isinstance(item, Example):
            return item
        with located(f"example {position}"):
            return parse_example(
                item if isinstance(item, Mapping) else {"claim": item}, position, self.model.task
            )


def load(
    run: str | Path,
    *,
    reader: Spec | None = None,
    corpus: str | Path | None = None,
    retriever: Spec | None = None,
    device: str = "auto",
    fast: bool = False,
) -> Run:
    """Open a run folder, or a Hugging Face NLI checkpoint by name or folder.

    `reader`, `corpus` and `retriever` replace the run's own. With `fast`, the model reads only the
    two sentences that a small ranker finds most relevant.
    """
    folder = RunFolder(Path(run).expanduser())
    if folder.is_started:
        model, config = folder.load()
    else:
        model, config = _from_checkpoint(str(run), reader or "jsonl")
    model.to(choose_device(device))
    return Run(model, config, folder.path if folder.is_started else None, reader, corpus, retriever, fast)


def _from_checkpoint(name: str, reader: Spec) -> tuple[Model, dict[str, Any]]:
    path = Path(name)
    is_local = path.exists() or (len(path.parts) > 1 and path.parent.is_dir())
    if is_local and not (path / "config.json").is_file():
        raise FactkitError(f"{name} is neither a run folder nor a checkpoint")
    encoder = {"type": "cross-encoder", "backbone": name}
    config = {
        "data": {"reader": reader},
        "model": {"encoder": encoder, "aggregator": "mean", "join_evidence": True},
    }
    parts = build(ModelConfig, config["model"], "model")
    with located(f"{name} is not a run folder, so it was taken for a checkpoint"):
        parts.encoder.fit([])
    model = Model(parts, Reader.create(reader).task)
    if not model.start_from_pretrained_head():
        raise FactkitError(
            f"{name} is no NLI checkpoint: its labels must name entailment, contradiction and neutral"
        )
    return model.eval(), config
