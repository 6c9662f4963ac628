"""Opening the files of a run: JSON, text and safetensors. docs/reference/runs.md describes them."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors.torch import load_model

from factkit.config.model import ModelConfig
from factkit.config.provenance import Origin, pin_names
from factkit.data import Task
from factkit.errors import FactkitError
from factkit.files import located, read_json
from factkit.files.disk import changed_files, checksums
from factkit.inference.slim import backbone_checksums, load_slim
from factkit.modeling.model import Model
from factkit.options import build
from factkit.packages import BUILT_IN

log = logging.getLogger(__name__)
FORMAT_VERSION = 2
_IN_MODEL = ("encoder", "topics", "aggregator")


class RunFolder:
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
        self.fitted = path / "resume.fitted"
        self.metrics = path / "metrics.json"
        self._warned: set[str] = set()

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

    def _outcomes(self, split: str) -> Path:
        return self.path / f"{split}-predictions.json"

    def read_outcomes(self, split: str) -> list[dict[str, Any]]:
        """Each prediction of the kept epoch, with its `truth`, `gold` and `choices`. They may be deleted."""
        return read_json(self._outcomes(split)) if self._outcomes(split).is_file() else []

    def _checksums(self) -> dict[str, int]:
        return checksums(self.path, self.weights.name, self.encoder.name, self.topics.name, self.decider.name)

    def require_known_format(self) -> None:
        with self._reading():
            is_newer = (found := read_json(self.manifest)["format_version"]) > FORMAT_VERSION
        if is_newer:
            raise FactkitError(
                f"the run {self.path} was written by a newer factkit (format {found}); upgrade to open it"
            )

    def _require_finished(self) -> None:
        if not self.is_finished:
            raise FactkitError(
                f"the run {self.path} is unfinished; continue it with `factkit train --resume`"
            )

    def read_config(self) -> dict[str, Any]:
        self.require_known_format()
        if not self.config.exists():  # It was killed as it started.
            self._require_finished()
        origins = self.origins()
        with self._reading():
            config = read_json(self.config)
            if not all(isinstance(config[section], dict) for section in ("data", "model")):
                raise FactkitError("config.json is not a config")
            if read_json(self.manifest)["format_version"] == 1:  # Its model never saw a question.
                config["model"].setdefault("question_words", 0)
            pin_names(config, origins)
        return config

    def load(self, to_predict: bool = True) -> tuple[Model, dict[str, Any]]:
        """The trained model and its config."""
        self.require_known_format()
        self._require_finished()
        config = self.read_config()
        self.require_plugins(*_IN_MODEL)
        with self._reading():
            manifest = read_json(self.manifest)
            if changed := changed_files(manifest.get("checksums", {}), self._checksums()):
                raise FactkitError(f"missing or changed since training: {', '.join(changed)}")
        with located(f"cannot load the run {self.path}{self._trained_with()}"):
            if backbone := manifest.get("backbone"):
                config["model"]["encoder"]["backbone"] = backbone["name"]
            parts = build(ModelConfig, config["model"], "model")
            if backbone:
                if changed_files(backbone["checksums"], backbone_checksums(backbone["name"])):
                    raise FactkitError(
                        f"its backbone {backbone['name']} is missing, or has changed since training"
                    )
                parts.encoder.load_backbone(backbone["name"])
        with self._reading(self._blame()):
            if not backbone:
                parts.encoder.load(self.encoder)
            if parts.topics is not None:
                parts.topics.load(self.topics)
            model = Model(parts, build(Task, manifest["task"], "task"))
            load_slim(model, self.weights) if backbone else load_model(model, self.weights)
        model.precision = manifest.get("precision", "fp32")
        if to_predict:
            model.encoder.ready_to_predict()
        return model.eval(), config

    def origins(self) -> list[Origin]:
        with self._reading():
            return [Origin.of(entry) for entry in read_json(self.manifest)["plugins"]]

    def version_changes(self, *kinds: str) -> list[str]:
        """Each as `acme 1.0, but 2.0 is installed`. Without `kinds`, for all of its plugins."""
        changes = (origin.version_change() for origin in self.origins() if not kinds or origin.serves(kinds))
        return list(dict.fromkeys(filter(None, changes)))

    def require_plugins(self, *kinds: str) -> None:
        """Those of these kinds and inside them must be installed. What has changed in them is logged."""
        origins = [origin for origin in self.origins() if origin.serves(kinds)]
        for origin in origins:
            if origin.offer() is None:
                raise FactkitError(
                    f"the run {self.path} needs {origin} from {origin.package}; "
                    "install that package, or load it with --include"
                )
        for change in self.version_changes(*kinds):
            self._warn(f"was trained with {change}, so its results may differ")
        for origin in (origin for origin in origins if origin.package != BUILT_IN):
            for path, default in origin.new_options(self.read_config()).items():
                self._warn(
                    f"has no {path}, which {origin} has gained since; "
                    f"it gets the default, {json.dumps(default)}"
                )

    def _warn(self, message: str) -> None:
        if message not in self._warned:
            log.warning("The run %s %s", self.path, message)
            self._warned.add(message)

    def _trained_with(self) -> str:
        changes = self.version_changes(*_IN_MODEL)
        return f", which was trained with {'; '.join(changes)}" if changes else ""

    def _blame(self) -> str:
        """For a model that does not load though its files are as they were written."""
        if changes := self.version_changes(*_IN_MODEL):
            return f"was trained with {'; '.join(changes)}, and does not fit that version"
        packages = {origin.package for origin in self.origins() if origin.serves(_IN_MODEL)} - {BUILT_IN}
        return (
            f"does not fit the present code of {' or '.join(sorted(packages))}" if packages else "is damaged"
        )

    @contextmanager
    def _reading(self, problem: str = "is damaged") -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Each library has its own, and tokenizers raises plain Exceptions.
            cause = error if isinstance(error, FactkitError) else f"{type(error).__name__}: {error}"
            raise FactkitError(f"the run {self.path} {problem}: {cause}") from error


def _holds(file: Path, text: bytes) -> bool:
    return file.is_file() and text in file.read_bytes()
