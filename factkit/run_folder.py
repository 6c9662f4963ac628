"""The files of a run: JSON, text and safetensors. docs/formats.md describes them."""

import platform
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_model, save_model

from factkit.config.options import build
from factkit.config.schema import ModelConfig
from factkit.data import Example, Prediction, Task
from factkit.errors import FactkitError
from factkit.files import read_json, write_json
from factkit.model import Model
from factkit.registry import REGISTRIES, Component

FORMAT_VERSION = 1
_SCORED = ("dev", "test")


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest = path / "run.json"
        self.config = path / "config.json"
        self.weights = path / "model.safetensors"
        self.encoder = path / "encoder"
        self.topics = path / "topics"
        self.history = path / "history.json"
        self.resume_state = path / "resume.pt"
        self.metrics = path / "metrics.json"

    @property
    def is_started(self) -> bool:
        """Other tools write a run.json too, and their folders must not be taken for ours."""
        return self.manifest.is_file() and b'"format_version"' in self.manifest.read_bytes()

    @property
    def is_finished(self) -> bool:
        return self.is_started and self.metrics.is_file()

    def start(self, config: dict[str, Any], task: Task, components: list[Component | None]) -> None:
        """Replace what an earlier run wrote, and leave any other file alone."""
        for file in (
            self.metrics,
            self.resume_state,
            self.weights,
            self.history,
            *map(self._outcomes, _SCORED),
        ):
            file.unlink(missing_ok=True)
        for folder in (self.encoder, self.topics):
            shutil.rmtree(folder, ignore_errors=True)
        self.path.mkdir(parents=True, exist_ok=True)
        libraries = {name: version(name) for name in ("factkit", "torch", "transformers")}
        manifest = {
            "format_version": FORMAT_VERSION,
            "task": asdict(task),
            "versions": {"python": platform.python_version(), **libraries},
            "plugins": [_origin(part) for component in components for part in _with_parts(component)],
        }
        write_json(self.manifest, manifest)
        write_json(self.config, config)

    def _outcomes(self, split: str) -> Path:
        return self.path / f"{split}-predictions.json"

    def write_outcomes(
        self, split: str, examples: Sequence[Example], predictions: Sequence[Prediction]
    ) -> None:
        outcomes = [
            {**prediction, "truth": example.label, "gold": example.gold, "choices": example.choices}
            for example, prediction in zip(examples, predictions, strict=True)
        ]
        write_json(self._outcomes(split), outcomes)

    def read_outcomes(self, split: str) -> list[dict[str, Any]]:
        """Each prediction of the kept epoch, with its `truth`, `gold` and `choices`. They may be deleted."""
        return read_json(self._outcomes(split)) if self._outcomes(split).is_file() else []

    def finish(self, model: Model, history: list[dict[str, Any]], metrics: dict[str, Any]) -> None:
        for component, folder in ((model.encoder, self.encoder), (model.topics, self.topics)):
            if component is not None:
                folder.mkdir(exist_ok=True)
                component.save(folder)
        save_model(model, str(self.weights))
        shutil.copymode(self.config, self.weights)  # safetensors lets only the owner read.
        write_json(self.history, history)
        write_json(self.metrics, metrics)
        self.resume_state.unlink(missing_ok=True)

    def load(self) -> tuple[Model, dict[str, Any]]:
        """The trained model and its config."""
        if not self.is_finished:
            raise FactkitError(
                f"the run {self.path} is unfinished; continue it with `factkit train --resume`"
            )
        try:
            manifest, config = read_json(self.manifest), read_json(self.config)
            if manifest["format_version"] > FORMAT_VERSION:
                raise FactkitError(f"the run {self.path} was written by a newer factkit; upgrade to open it")
            self.require_plugins("encoder", "topics", "aggregator")
            parts = build(ModelConfig, config["model"], "model")
            parts.encoder.load(self.encoder)
            if parts.topics is not None:
                parts.topics.load(self.topics)
            model = Model(parts, build(Task, manifest["task"], "task"))
            load_model(model, self.weights)
        except (OSError, KeyError, TypeError, ValueError, RuntimeError, SafetensorError) as error:
            raise FactkitError(f"the run {self.path} is damaged: {type(error).__name__}: {error}") from error
        return model.eval(), config

    def require_plugins(self, *kinds: str) -> None:
        for plugin in read_json(self.manifest)["plugins"]:
            if plugin["kind"] in kinds and plugin["name"] not in REGISTRIES[plugin["kind"]].owners():
                raise FactkitError(
                    f"the run {self.path} needs the {plugin['kind']} '{plugin['name']}' from "
                    f"{plugin['package']}; install that package, or load it with --include"
                )


def _with_parts(value: object) -> Iterator[Component]:
    """A component and those nested in its options."""
    if isinstance(value, Component) and value.spec is not None:
        yield value
        value = list(vars(value).values())
    if isinstance(value, list):
        for item in value:
            yield from _with_parts(item)


def _origin(component: Component) -> dict[str, str]:
    assert component.spec is not None
    name = component.spec["type"]
    return {"kind": component.registry.kind, "name": name, "package": component.registry.owners()[name][0]}
