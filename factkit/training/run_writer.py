"""Writing a run's files, so that a kill or a full disk loses neither it nor the run that it replaces."""

import logging
import os
import platform
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

from safetensors.torch import save_model

from factkit.config.provenance import origins_of
from factkit.data import Task
from factkit.errors import FactkitError
from factkit.files import read_json, write_json, writing
from factkit.files.disk import checksums, flush, flush_names, remove
from factkit.files.hub import commits_used
from factkit.inference.run_folder import FORMAT_VERSION, RunFolder
from factkit.inference.slim import backbone_checksums, pinned_backbone, save_slim
from factkit.interfaces.decider import Decider
from factkit.modeling.model import Model

log = logging.getLogger(__name__)
_SCORED = ("dev", "test")


class RunWriter(RunFolder):
    """Nothing here writes through a link: each file is made new, and then renamed into its place."""

    @property
    def successor(self) -> "RunWriter":
        """Where the run that will replace this one is trained."""
        return RunWriter(self.path / "next.partial")

    def start(
        self,
        config: dict[str, Any],
        task: Task,
        components: Sequence[object],
        data_checksums: dict[str, int] | None = None,
    ) -> None:
        """Replace what an earlier run wrote, and leave any other file alone."""
        self._clear()
        remove(self.successor.path)
        self.path.mkdir(parents=True, exist_ok=True)
        libraries = {name: version(name) for name in ("factkit", "torch", "transformers")}
        manifest = {
            "format_version": FORMAT_VERSION,
            "task": asdict(task),
            "versions": {"python": platform.python_version(), **libraries},
            "plugins": origins_of(components, config),
            "revisions": commits_used(config),
            "data_checksums": data_checksums or {},
        }
        write_json(self.manifest, manifest)
        write_json(self.config, config)

    def write_outcomes(self, split: str, outcomes: list[dict[str, Any]]) -> None:
        write_json(self._outcomes(split), outcomes)

    def finish(
        self,
        model: Model,
        history: list[dict[str, Any]],
        metrics: dict[str, Any],
        decider: Decider | None = None,
    ) -> None:
        manifest = read_json(self.manifest)
        backbone = pinned_backbone(model.encoder, manifest["revisions"]) if model.config.slim else None
        # Also for safetensors, whose temporary file a kill would leave.
        scratch = RunWriter(self.path / "model.partial")
        try:
            with writing(scratch.path):
                remove(scratch.path)
                scratch.path.mkdir()
            self._write_parts(scratch, model, decider, backbone)
            write_json(self.history, history)
            write_json(scratch.metrics, metrics)
            records = checksums(self.path, *(file.name for file in self._records()))
            manifest |= {
                "precision": model.precision,
                "checksums": scratch._checksums(),
                "records": records | checksums(scratch.path, scratch.metrics.name),
            }
            if backbone:
                manifest["backbone"] = {"name": backbone, "checksums": backbone_checksums(backbone)}
            with writing(self.path):
                shutil.copymode(self.history, scratch.weights)  # safetensors lets only the owner read.
                flush(scratch.path)
                for name in manifest["checksums"]:
                    self._take(scratch.path, name)
                write_json(self.manifest, manifest)
                self._take(scratch.path, self.metrics.name)
        finally:
            remove(scratch.path)
        self._remove_leftovers()

    def _write_parts(
        self, scratch: RunFolder, model: Model, decider: Decider | None, backbone: str | None
    ) -> None:
        """With `backbone`, the run is slim."""
        for component, folder in (
            (None if backbone else model.encoder, self.encoder),
            (model.topics, self.topics),
            (decider if decider and decider.learns else None, self.decider),
        ):
            if component is not None:
                with writing(folder):
                    (scratch.path / folder.name).mkdir()
                    component.save(scratch.path / folder.name)
        with writing(self.weights):
            if backbone:
                save_slim(model, backbone, scratch.weights)
            else:
                save_model(model, str(scratch.weights))

    def _take(self, folder: Path, name: str) -> None:
        """Move a file in. One of the user's that stands in its place is put aside."""
        source, target = folder / name, self.path / name
        for parent in reversed(Path(name).parents[:-1]):
            if (self.path / parent).is_symlink() or (self.path / parent).is_file():
                _put_aside(self.path / parent)
        if target.exists() and checksums(self.path, name) != checksums(folder, name):
            _put_aside(target)
        target.parent.mkdir(parents=True, exist_ok=True)
        source.replace(target)
        flush_names(target.parent)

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
                for name in () if part.is_symlink() else checksums(successor.path, part.name):
                    self._take(successor.path, name)
            remove(successor.path)
        if self.is_finished:
            self._remove_leftovers()

    def _records(self) -> list[Path]:
        """What a run can lose, or have edited, and still predict."""
        return [self.history, *map(self._outcomes, _SCORED), self.config]

    def _parts(self) -> list[Path]:
        """All but the manifest, starting with the file that marks the run finished."""
        weights = (self.weights, self.encoder, self.topics, self.decider)
        return [self.metrics, self.resume_state, *weights, *self._records()]

    def _clear(self) -> None:
        """Delete what the run wrote. What was changed since is put aside, and what was added stays."""
        written: dict[str, int] = {}
        is_damaged = self.manifest.exists()
        with suppress(FactkitError, TypeError, AttributeError):  # A damaged run can be replaced too.
            manifest = read_json(self.manifest)
            written, is_damaged = manifest.get("checksums", {}) | manifest.get("records", {}), False
        for part in self._parts():
            if part.is_symlink():
                part.unlink()
            elif is_damaged and part.is_dir():  # Nothing says whose its files are.
                _put_aside(part)
            for name, checksum in checksums(self.path, part.name).items():
                if name in written and written[name] != checksum:
                    _put_aside(self.path / name)
                elif name in written or name == part.name:
                    (self.path / name).unlink()
            for folder in sorted([part, *part.rglob("*")], reverse=True):
                with suppress(OSError):
                    folder.rmdir()
        remove(self.fitted)

    def _remove_leftovers(self) -> None:
        for path in (self.resume_state, self.fitted):
            remove(path)
            remove(path.with_name(f"{path.name}.partial"))


def _put_aside(path: Path) -> None:
    names = (path.with_name(f"{path.name}.kept{number or ''}") for number in count())
    kept = path.rename(next(name for name in names if not os.path.lexists(name)))
    log.warning("%s is not as the run wrote it, so it was kept as %s", path, kept.name)
