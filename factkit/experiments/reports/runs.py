"""Finding runs and reading what they stored. Neither their weights nor their data are opened."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from factkit.data import Task
from factkit.errors import FactkitError
from factkit.experiments.reports.topics import Topics, read_topics
from factkit.files import read_json
from factkit.inference.run_folder import FORMAT_VERSION, RunFolder

SPLITS = ("dev", "test")
Outcome = dict[str, Any]
"""A prediction with its `truth`, `gold` and `choices`."""


@dataclass(frozen=True)
class StoredRun:
    name: str
    task: Task
    versions: dict[str, str]
    config: dict[str, Any]
    history: list[dict[str, Any]]
    metrics: dict[str, dict[str, Any]]
    outcomes: dict[str, list[Outcome]]
    """For each scored split. Empty lists in a run that stored no predictions."""
    topics: Topics | None


@dataclass(frozen=True)
class Variant:
    """The seeds of one of a sweep's variants, or a run that was named by itself."""

    name: str
    runs: list[StoredRun]


def find_runs(paths: Sequence[Path]) -> tuple[list[Variant], list[str]]:
    """The finished runs by variant, and the names of those that a sweep has not finished."""
    if not paths:
        raise FactkitError("name at least one run")
    groups: dict[Path, list[Path]] = {}
    seen: set[Path] = set()
    for path in paths:
        for group, folder in _folders(path):
            if folder.resolve() not in seen:
                seen.add(folder.resolve())
                groups.setdefault(group, []).append(folder)
    variants, unfinished = [], []
    for (group, folders), name in zip(groups.items(), _names(groups), strict=True):
        runs = []
        for folder in folders:
            run_name = name if folder == group else f"{name}/{folder.name}"
            if RunFolder(folder).is_finished:
                runs.append(_read_run(RunFolder(folder), run_name))
            else:
                unfinished.append(run_name)
        if runs:
            variants.append(Variant(name, runs))
    return variants, unfinished


def _folders(path: Path) -> list[tuple[Path, Path]]:
    """Each run at or under this path, after the folder of its variant."""
    if not path.exists():
        raise FactkitError(f"there is no run at {path}: the folder does not exist")
    if RunFolder(path).is_started:
        if not RunFolder(path).is_finished:
            raise FactkitError(f"the run {path} is unfinished; continue it with `factkit train --resume`")
        return [(path.parent if _is_seed(path) else path, path)]
    seeds = sorted(filter(_is_seed, [*path.glob("seed-*"), *path.glob("*/seed-*")]), key=_natural_order)
    if not seeds:
        raise FactkitError(f"{path} is neither a run folder nor a sweep's folder")
    if not any(RunFolder(seed).is_finished for seed in seeds):
        raise FactkitError(f"every run in {path} is unfinished; run `factkit sweep` again to continue")
    ranks = {folder: rank for rank, folder in enumerate(_variant_names(path))}
    seeds.sort(key=lambda seed: ranks.get(seed.parent.name, len(ranks)))
    return [(seed.parent, seed) for seed in seeds]


def _variant_names(sweep: Path) -> dict[str, str]:
    """Each variant's name by its folder's, the reference first. A sweep writes its table when it ends."""
    names = {}
    for file in sorted(sweep.glob("*.json")):
        with suppress(FactkitError, KeyError, TypeError):  # The user may keep other JSON files here.
            table = read_json(file)
            for row in sorted(table["variants"], key=lambda row: row["name"] != table["reference"]):
                names[PureWindowsPath(row["folder"]).name] = row["name"]  # It reads either kind of slash.
    return names


def _is_seed(path: Path) -> bool:
    return path.is_dir() and bool(re.fullmatch(r"seed-\d+", path.name))


def _natural_order(path: Path) -> list[str | int]:
    """So that topics-5 comes before topics-25."""
    pieces = re.split(r"(\d+)", f"{path.parent.name}\0{path.name}")
    return [int(piece) if position % 2 else piece for position, piece in enumerate(pieces)]


def _names(groups: dict[Path, list[Path]]) -> list[str]:
    """Each variant's name, after as few of the folders above it as tell it from the others."""
    paths = []
    for group, folders in groups.items():
        folder = Path(os.path.normpath(group.absolute()))
        known = _variant_names(folder.parent) if _is_seed(folders[0]) else {}
        paths.append((*folder.parent.parts, known.get(folder.name, folder.name)))

    def name(parts: tuple[str, ...]) -> str:
        depth = 1
        while depth < len(parts) and sum(other[-depth:] == parts[-depth:] for other in paths) > 1:
            depth += 1
        return "/".join(parts[-depth:])

    return [name(parts) for parts in paths]


def _read_run(folder: RunFolder, name: str) -> StoredRun:
    manifest, config, metrics = map(read_json, (folder.manifest, folder.config, folder.metrics))
    try:
        if manifest["format_version"] > FORMAT_VERSION:
            raise FactkitError(f"the run {folder.path} was written by a newer factkit; upgrade to open it")
        return StoredRun(
            name=name,
            task=Task(tuple(manifest["task"]["labels"]), manifest["task"]["multiple_choice"]),
            versions=manifest["versions"],
            config=config,
            history=read_json(folder.history),
            metrics={"train": metrics["train"]} | metrics,
            outcomes={split: folder.read_outcomes(split) for split in SPLITS if split in metrics},
            topics=read_topics(folder, config["model"]["topics"]),
        )
    except (KeyError, TypeError) as error:
        raise FactkitError(f"the run {folder.path} is damaged: {type(error).__name__}: {error}") from error
