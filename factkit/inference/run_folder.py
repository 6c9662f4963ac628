"""The files of a run: JSON, text and safetensors. docs/runs.md describes them."""

import platform
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from safetensors.torch import load_model, save_model

from factkit.config.model import ModelConfig
from factkit.data import Example, Prediction, Task
from factkit.errors import FactkitError
from factkit.files import located, read_json, write_json, writing
from factkit.files.disk import changed_files, checksums, flush, flush_names, remove
from factkit.interfaces.decider import Decider
from factkit.modeling.model import Model
from factkit.options import build
from factkit.registry import REGISTRIES, Component, components_in

FORMAT_VERSION = 1
_SCORED = ("dev", "test")


class RunFolder:
    """Nothing here writes through a link: each file is made new, and then renamed into its place."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest = path / "run.json"
        self.config = path / "config.json"
        self.weights = path / "model.safetensors"
        self.encoder = path / "encoder"
        self.topics = path / "topics"
        self.decider = path / "decider"
        self.history = path / "history.json"
        self.resume_state = path / "resume.pt"
        self.metrics = path / "metrics.json"
        self._scratch = path / "model.partial"

    @property
    def successor(self) -> "RunFolder":
        """Where the run that will replace this one is trained."""
        return RunFolder(self.path / "next.partial")

    @property
    def is_started(self) -> bool:
        """Other tools write files of these names too, and their folders must not be taken for ours."""
        return _holds(self.manifest, b'"format_version"') or (
            self.holds_work and _holds(self.config, b'"checkpoint_seconds"') and self.encoder.is_dir()
        )

    @property
    def is_finished(self) -> bool:
        return self.is_started and self.metrics.is_file()

    @property
    def holds_work(self) -> bool:
        return any(file.exists() for file in (self.metrics, self.resume_state, self.weights))

    def start(self, config: dict[str, Any], task: Task, components: Sequence[Component | None]) -> None:
        """Replace what an earlier run wrote, and leave any other file alone."""
        self._clear()
        remove(self.successor.path)
        self.path.mkdir(parents=True, exist_ok=True)
        libraries = {name: version(name) for name in ("factkit", "torch", "transformers")}
        manifest = {
            "format_version": FORMAT_VERSION,
            "task": asdict(task),
            "versions": {"python": platform.python_version(), **libraries},
            "plugins": [_origin(part) for part in components_in(list(components))],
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

    def finish(
        self,
        model: Model,
        history: list[dict[str, Any]],
        metrics: dict[str, Any],
        decider: Decider | None = None,
    ) -> None:
        learnt = decider if decider and decider.learns else None
        for component, folder in (
            (model.encoder, self.encoder),
            (model.topics, self.topics),
            (learnt, self.decider),
        ):
            if component is not None:
                with writing(folder):
                    remove(folder)
                    folder.mkdir()
                    component.save(folder)
                    flush(folder)
        write_json(self.history, history)
        self._write_weights(model)
        write_json(self.manifest, read_json(self.manifest) | {"checksums": self._checksums()})
        write_json(self.metrics, metrics)
        self._remove_leftovers()

    def _write_weights(self, model: Model) -> None:
        """In a folder, because safetensors makes a temporary file of its own that a kill would leave."""
        with writing(self.weights):
            remove(self._scratch)
            self._scratch.mkdir()
            try:
                save_model(model, str(file := self._scratch / self.weights.name))
                shutil.copymode(self.history, file)  # safetensors lets only the owner read.
                flush(file)
                file.replace(self.weights)
            finally:
                remove(self._scratch)

    def settle(self) -> None:
        """Let a finished successor take this run's place. If killed, it goes on where it stopped."""
        successor = self.successor
        if successor.path.is_symlink() or successor.path.is_file():
            successor.path.unlink()
        if successor.metrics.is_file():
            if successor.manifest.exists():  # Its move records that the earlier run is gone.
                self._clear()
                successor.manifest.replace(self.manifest)
            for part in reversed(successor._parts()):
                if part.exists():
                    remove(self.path / part.name)
                    part.replace(self.path / part.name)
                    flush_names(self.path)
            remove(successor.path)
        if self.is_finished:
            self._remove_leftovers()

    def _parts(self) -> list[Path]:
        """All but the manifest, starting with the file that marks the run finished."""
        results = (
            self.weights,
            self.encoder,
            self.topics,
            self.decider,
            self.history,
            *map(self._outcomes, _SCORED),
        )
        return [self.metrics, self.resume_state, *results, self.config]

    def _clear(self) -> None:
        for part in self._parts():
            remove(part)

    def _remove_leftovers(self) -> None:
        for path in (self.resume_state, self.path / "resume.pt.partial"):
            remove(path)

    def _checksums(self) -> dict[str, int]:
        return checksums(self.path, self.weights.name, self.encoder.name, self.topics.name, self.decider.name)

    def require_known_format(self) -> None:
        with self._reading():
            is_newer = (found := read_json(self.manifest)["format_version"]) > FORMAT_VERSION
        if is_newer:
            raise FactkitError(
                f"the run {self.path} was written by a newer factkit (format {found}); upgrade to open it"
            )

    def read_config(self) -> dict[str, Any]:
        self.require_known_format()
        with self._reading():
            config = read_json(self.config)
            if not all(isinstance(config[section], dict) for section in ("data", "model")):
                raise FactkitError("config.json is not a config")
        return config

    def load(self) -> tuple[Model, dict[str, Any]]:
        """The trained model and its config."""
        self.require_known_format()
        if not self.is_finished:
            raise FactkitError(
                f"the run {self.path} is unfinished; continue it with `factkit train --resume`"
            )
        config = self.read_config()
        self.require_plugins("encoder", "topics", "aggregator")
        with located(f"cannot load the run {self.path}"):
            parts = build(ModelConfig, config["model"], "model")
        with self._reading():
            manifest = read_json(self.manifest)
            if changed := changed_files(manifest.get("checksums", {}), self._checksums()):
                raise FactkitError(f"missing or changed since training: {', '.join(changed)}")
            parts.encoder.load(self.encoder)
            if parts.topics is not None:
                parts.topics.load(self.topics)
            model = Model(parts, build(Task, manifest["task"], "task"))
            load_model(model, self.weights)
        return model.eval(), config

    def require_plugins(self, *kinds: str) -> None:
        with self._reading():
            needs = [
                f"the {plugin['kind']} '{plugin['name']}' from {plugin['package']}"
                for plugin in read_json(self.manifest)["plugins"]
                if plugin["kind"] in kinds and plugin["name"] not in REGISTRIES[plugin["kind"]].owners()
            ]
        if needs:
            raise FactkitError(
                f"the run {self.path} needs {needs[0]}; install that package, or load it with --include"
            )

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Each library has its own, and tokenizers raises plain Exceptions.
            cause = error if isinstance(error, FactkitError) else f"{type(error).__name__}: {error}"
            raise FactkitError(f"the run {self.path} is damaged: {cause}") from error


def _holds(file: Path, text: bytes) -> bool:
    return file.is_file() and text in file.read_bytes()


def _origin(component: Component) -> dict[str, str]:
    assert component.spec is not None
    name = component.spec["type"]
    return {"kind": component.registry.kind, "name": name, "package": component.registry.owners()[name][0]}
