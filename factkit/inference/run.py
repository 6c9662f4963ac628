"""A trained run, a checkpoint or a pipeline's config, opened and ready to predict."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Self, cast

from factkit.config.idle import warn_of_idle_component_options
from factkit.config.jsonnet import shipped_configs
from factkit.config.model import ModelConfig
from factkit.config.overrides import Overrides, as_pairs
from factkit.config.pipeline import (
    PipelineData,
    changed,
    find_pipeline,
    made_fast,
    pipeline_part,
    read_pipeline,
)
from factkit.data import Example, Prediction
from factkit.errors import FactkitError
from factkit.files import located, read_json
from factkit.files.native import parse_example
from factkit.inference.gold import count_unmatched
from factkit.inference.pipeline import Pipeline
from factkit.inference.retrieval import EvidenceFinder
from factkit.inference.run_folder import RunFolder
from factkit.inference.splits import read_split
from factkit.interfaces.decider import Decider
from factkit.interfaces.reader import Reader
from factkit.modeling.devices import choose_device
from factkit.modeling.model import Model
from factkit.options import build, options_of
from factkit.progress import track
from factkit.registry import components_in

log = logging.getLogger(__name__)
Spec = str | dict[str, Any]
Input = Example | Mapping[str, Any] | str
"""An example, a record of the native format, or a bare claim."""


class Run:
    """Made by `factkit.load` and `factkit.train`. Each part is built when it is first needed."""

    def __init__(
        self,
        model: Model,
        config: dict[str, Any],
        path: Path | None,
        reader: Spec | None = None,
        corpus: str | Path | None = None,
        retriever: Spec | None = None,
        fast: bool = False,
        decider: Spec | None = None,
        overrides: Overrides = (),
    ) -> None:
        self.model = model
        self.config = config
        self.path = path
        self.fast = fast
        self._reader, self._corpus, self._retriever, self._decider = reader, corpus, retriever, decider
        self._overrides = as_pairs(overrides)
        self._is_configured = False
        """Its settings come from a config of the user's, and not from the run's folder."""

    @property
    def metrics(self) -> dict[str, Any]:
        """The dev and test figures of the kept epoch. A checkpoint has none."""
        return read_json(RunFolder(self.path).metrics) if self.path else {}

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The pipeline's part of the config, with all changes."""
        return _settings(self.config, self.fast, self._retriever, self._decider, self._overrides)

    @cached_property
    def reader(self) -> Reader:
        own = self.settings["data"]["reader"]
        # The bare name of the run's own reader keeps its options, such as its labels.
        if not self._reader or (isinstance(own, dict) and self._reader == own["type"]):
            return self.part("reader")
        return Reader.create(self._reader)

    @cached_property
    def finder(self) -> EvidenceFinder:
        return EvidenceFinder(
            corpus=str(self._corpus) if self._corpus else self.part("corpus"),
            retriever=self.part("retriever"),
            reader=self.reader if self._corpus and self._reader else self.part("reader"),
            context_retriever=self.part("context_retriever"),
            parsers=self.part("parsers") or (),
        )

    @cached_property
    def decider(self) -> Decider:
        """With what it has learnt, if it is the one that the run was trained or tuned with."""
        spec, own = self.settings.get("decider", "aggregator"), self.config.get("decider")
        folder = RunFolder(self.path) if self.path and own and _type_of(spec) == _type_of(own) else None
        if folder:
            folder.require_plugins("decider")
        decider = Decider.create(spec)
        is_users_choice = (
            self._decider or "decider" in self._overrides or self._is_configured or not self.path
        )
        if not is_users_choice and any(getattr(part, "sends_text", False) for part in components_in(decider)):
            raise FactkitError(
                f"the run {self.path} has a decider that sends text to a server; to allow that, "
                f"name it yourself with --decider {json.dumps(json.dumps(spec))}"
            )
        warn_of_idle_component_options([decider])
        if folder and folder.decider.is_dir():
            decider.load(folder.decider)
        return decider

    def pipeline(self, finder: Callable[[], EvidenceFinder], needs_evidence: bool = False) -> Pipeline:
        limits = {
            key: self.settings[key]
            for key in ("shortlist", "claim_words", "min_support")
            if key in self.settings
        }
        return Pipeline(self.model, finder, self.decider, needs_evidence=needs_evidence, **limits)

    def part(self, key: str) -> Any:
        """What the config states as `data.KEY`, built."""
        if (spec := self.settings["data"].get(key)) is None:
            return None
        if self.path and spec == self.config["data"].get(key):
            RunFolder(self.path).require_plugins(key.removeprefix("context_").replace("parsers", "parser"))
        built = build(options_of(PipelineData)[key].annotation, spec, f"data.{key}")
        warn_of_idle_component_options([built])
        return built.to(self.model.temperature.device.type) if key.endswith("retriever") else built

    def for_documents(
        self, retriever: Spec | None, decider: Spec | None, fast: bool, overrides: Overrides
    ) -> Self:
        """As `verify` uses it: the pipeline `rules` gives a decider or a retriever where it has none."""
        rules, config = read_pipeline(shipped_configs("pipeline")["rules"]), self.config
        if "decider" not in config:
            config = {**config, **pipeline_part(rules)}
        elif not config["data"].get("retriever"):
            in_context = config["data"].get("context_retriever") or "bm25"  # As in training.
            retrievers = {"retriever": rules["data"]["retriever"], "context_retriever": in_context}
            config = {**config, "data": config["data"] | retrievers}
        changes = self._overrides | as_pairs(overrides)
        named = (retriever or self._retriever, fast or self.fast, decider or self._decider)
        run = type(self)(self.model, config, self.path, self._reader, None, *named, changes)
        run._is_configured = self._is_configured
        return run

    def predict(self, examples: Iterable[Input] | Input, explain: bool = False) -> list[Prediction]:
        """One prediction an input, in order. Claims that come without evidence have it retrieved.

        `explain` adds each sentence's `weights` and each text's `topics`, where the model has them.
        """
        listed = [examples] if isinstance(examples, Example | Mapping | str) else examples
        return list(self.stream(listed, explain=explain))

    def stream(
        self, examples: Iterable[Input], stances: bool = True, explain: bool = False
    ) -> Iterator[Prediction]:
        """As `predict`, holding one batch in memory at a time."""
        parsed = (self._example(item, position) for position, item in enumerate(examples, 1))
        for verdict in self._own_pipeline.verdicts(parsed, stances, explain):
            said = (
                item for item in verdict.items() if item not in (("conflict", False), ("abstained", False))
            )
            yield cast(Prediction, dict(said))

    def evaluate(self, path: str | Path) -> dict[str, Any]:
        """The reader's metrics on a labelled file."""
        examples = read_split(self.reader, Path(path), self.model.task)
        run = self.for_documents(None, None, False, ()) if examples[0].answer else self
        predictions = list(track(run.stream(examples, stances=False), "Predicting", len(examples)))
        metrics = self.reader.metrics(examples, predictions) | self.finder.describe(examples)
        if "corpus" in metrics and (
            count := count_unmatched(filter(self.finder.searches, examples), self.finder.index)
        ):
            metrics["gold_unmatched"] = count
        return metrics

    @cached_property
    def _own_pipeline(self) -> Pipeline:
        shortlist, read = self.settings.get("shortlist"), self.model.config.max_evidence
        if self.fast and shortlist and read and read <= shortlist:
            log.warning(
                "--fast has no effect on what is read: the run's model.max_evidence is already %d", read
            )
        if self._retriever and not (self._corpus or self.settings["data"].get("corpus") or shortlist):
            log.warning("The retriever searches no corpus: give one with --corpus or data.corpus")
        return self.pipeline(lambda: self.finder)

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
    decider: Spec | None = None,
    overrides: Overrides = (),
) -> Run:
    """Open a run folder, a Hugging Face NLI checkpoint by name or folder, or a pipeline such as `default`.

    `reader`, `corpus`, `retriever` and `decider` replace its own, and `overrides` change its config.
    With `fast`, the model reads only the two most relevant sentences.
    """
    changes, pipeline = as_pairs(overrides), None
    folder = RunFolder(Path(run).expanduser())
    labels = changes.pop("labels", None) if not folder.is_started else None
    if not folder.is_started and (file := find_pipeline(run)):
        pipeline = read_pipeline(file, {"model": changes.pop("model")} if "model" in changes else ())
        _settings(pipeline, fast, retriever, decider, changes)  # A typo is reported before the slow part.
        run, labels = pipeline["model"], labels or pipeline["labels"]
        folder = RunFolder(Path(run))
    if folder.is_started:
        model, config = folder.load()
    else:
        model, config = _from_checkpoint(
            str(run), reader or (pipeline or {"data": {}})["data"].get("reader", "jsonl"), labels
        )
    if pipeline:
        config = {"model": config["model"], **pipeline_part(pipeline)}
    model.to(choose_device(device))
    path = folder.path if folder.is_started else None
    opened = Run(model, config, path, reader, corpus, retriever, fast, decider, changes)
    opened._is_configured = pipeline is not None
    return opened


def _settings(
    config: dict[str, Any],
    fast: bool,
    retriever: Spec | None,
    decider: Spec | None,
    overrides: dict[str, Any],
) -> dict[str, Any]:
    own = pipeline_part(config)
    named = {path: spec for path, spec in (("data.retriever", retriever), ("decider", decider)) if spec}
    return changed(made_fast(own) if fast else own, named | overrides)


def _from_checkpoint(name: str, reader: Spec, labels: dict[str, str] | None) -> tuple[Model, dict[str, Any]]:
    path = Path(name)
    is_local = path.exists() or (len(path.parts) > 1 and path.parent.is_dir())
    if is_local and not (path / "config.json").is_file():
        raise FactkitError(f"{name} is neither a run folder nor a checkpoint")
    encoder = {"type": "cross-encoder", "backbone": name} | ({"labels": labels} if labels else {})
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
            f"{name} is no NLI checkpoint: its labels must name entailment, contradiction and neutral, or "
            """supported and not. To say what they mean: """
            """--set "labels={LABEL_0: 'NEI', LABEL_1: 'SUPPORTS'}\""""
        )
    return model.eval(), config


def _type_of(spec: Spec) -> str:
    return spec if isinstance(spec, str) else spec["type"]
