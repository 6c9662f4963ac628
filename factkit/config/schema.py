"""The sections of a config. docs/configs.md explains each key."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, cast

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from factkit.config.idle import warn_of_idle_component_options, warn_of_idle_options
from factkit.config.jsonnet import evaluate_file, find_config, shipped_configs
from factkit.config.model import ModelConfig
from factkit.config.overrides import Overrides, apply_overrides
from factkit.config.pipeline import PipelineConfig, is_pipeline, read_pipeline
from factkit.data import Example, Prediction
from factkit.errors import ConfigError, FactkitError, suggest
from factkit.files.downloads import Location
from factkit.interfaces.augmenter import Augmenter
from factkit.interfaces.decider import Decider
from factkit.interfaces.parser import Parser
from factkit.interfaces.reader import Reader
from factkit.interfaces.retriever import Retriever
from factkit.metrics import by_dotted_name
from factkit.options import build, build_and_fill

ConfigSource = str | Path | Mapping[str, Any]
"""A Jsonnet file, the name of a shipped config, or the config itself."""


@dataclass(frozen=True)
class DataConfig:
    reader: Reader
    train: Location
    dev: Location | None = None
    test: Location | None = None
    corpus: Location | None = None
    retriever: Retriever | None = None
    add_gold: bool = False
    augmenter: Augmenter | None = None
    context_retriever: Retriever | None = None
    parsers: list[Parser] = cast(Any, ())  # noqa: RUF009 (a default is written as in a config)


@dataclass(frozen=True)
class TrainerConfig:
    epochs: PositiveInt = 2
    batch_size: PositiveInt = 8
    accumulation: PositiveInt = 1
    lr: PositiveFloat = 1e-3
    pretrained_lr: NonNegativeFloat = 2e-5
    weight_decay: NonNegativeFloat = 0.01
    warmup: Annotated[float, Field(ge=0, lt=1)] = 0.1
    schedule: Literal["linear", "constant"] = "linear"
    clip: PositiveFloat | None = 1.0
    trained_layers: NonNegativeInt | None = None
    cache_frozen: bool = False
    cache_prepared: bool = True
    gradient_checkpointing: bool = False
    class_weights: Literal["balanced"] | dict[str, PositiveFloat] | None = None
    monitor: str = "accuracy"
    patience: PositiveInt | None = None
    max_examples: PositiveInt | None = None
    sample_seed: NonNegativeInt | None = None
    max_eval_examples: PositiveInt | None = None
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    precision: Literal["fp32", "bf16", "fp16"] = "fp32"
    checkpoint_seconds: NonNegativeFloat = 120.0
    trackers: tuple[str, ...] = ()


@dataclass(frozen=True)
class Config:
    data: DataConfig
    model: ModelConfig
    trainer: TrainerConfig = TrainerConfig()
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 13
    decider: Decider = cast(Any, "aggregator")  # noqa: RUF009
    shortlist: PositiveInt | None = None
    claim_words: PositiveInt | None = None
    min_support: Annotated[float, Field(ge=0, le=1)] = 0.0
    language: str | None = None
    fast: dict[str, Any] | None = None


def read_config(
    source: ConfigSource, overrides: Overrides = (), variables: Mapping[str, str] | None = None
) -> tuple[Config, dict[str, Any]]:
    """The config with its components constructed, and as JSON with defaults filled in."""
    raw = dict(source) if isinstance(source, Mapping) else evaluate_file(_find(source), variables)
    if is_pipeline(raw):
        raise FactkitError(
            "this is a pipeline around a trained model; use it as --model, or fit it with `factkit tune`"
        )
    if not isinstance(raw, dict):
        raise FactkitError(f"{source}: a config is an object with the keys data, model and trainer")
    if is_sweep(raw):
        raise FactkitError("this is a sweep, not one config; run it with `factkit sweep`")
    changed = apply_overrides(raw, overrides, with_defaults)
    config, filled = _build(changed)
    if problems := _inconsistencies(config):
        raise ConfigError(problems)
    warn_of_idle_options(config)
    return config, filled


def _find(source: str | Path) -> Path:
    is_shipped_pipeline = str(source) in shipped_configs("pipeline") and not Path(source).is_file()
    return shipped_configs("pipeline")[str(source)] if is_shipped_pipeline else find_config(source)


def is_sweep(raw: object) -> bool:
    return isinstance(raw, Mapping) and bool(raw.keys() & {"base", "variants"})


def _build(raw: dict[str, Any]) -> tuple[Config, dict[str, Any]]:
    return build_and_fill(Config, json.loads(json.dumps(raw, default=os.fspath)))


def with_defaults(raw: dict[str, Any]) -> dict[str, Any]:
    try:
        return _build(raw)[1]
    except ConfigError:
        return raw  # Whoever uses it reports its problems.


def _inconsistencies(config: Config) -> list[str]:
    """Problems between keys that are each valid."""
    labels, weights = config.data.reader.task.labels, config.trainer.class_weights
    problems = [
        f"trainer.class_weights.{label}: unknown label; {suggest(label, labels)}"
        for label in (weights if isinstance(weights, dict) else ())
        if label not in labels
    ]
    if config.data.add_gold and config.model.max_evidence:
        problems.append("data.add_gold: it shuffles the evidence, so model.max_evidence would cut at random")
    if config.trainer.monitor != "accuracy":
        problems += monitor_problems(config)
    return problems


def known_metrics(config: Config, examples: list[Example] | None = None) -> list[str]:
    """Score constant guesses, to learn which figures the reader gives for these examples, or for any."""
    labels = config.data.reader.task.labels
    golds = [(("a:0",),), (("a:0", "a:1"),)]
    examples = examples or [
        Example(label, "claim", label=label, gold=gold) for label in labels for gold in golds
    ]
    uniform = dict.fromkeys(labels, 1 / len(labels))
    guesses = [
        Prediction(id=example.id, claim=example.claim, label=labels[0], probabilities=uniform, evidence=[])
        for example in examples
    ]
    return list(by_dotted_name(config.data.reader.metrics(examples, guesses)))


def monitor_problems(config: Config, examples: list[Example] | None = None) -> list[str]:
    if config.trainer.monitor in (known := known_metrics(config, examples)):
        return []
    return [f"trainer.monitor: unknown metric; {suggest(config.trainer.monitor, known)}"]


def check(
    config: ConfigSource, overrides: Overrides = (), variables: Mapping[str, str] | None = None
) -> dict[str, Any]:
    """The config with defaults filled in, or an error that lists every problem. Loads no data or weights."""
    if not isinstance(config, Mapping) and is_pipeline(evaluate_file(path := _find(config), variables)):
        filled = read_pipeline(path, overrides, variables)
        built = build(PipelineConfig, filled)
        warn_of_idle_component_options([*vars(built.data).values(), built.decider])
        return filled
    return read_config(config, overrides, variables)[1]
