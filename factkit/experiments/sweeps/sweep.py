"""Training each variant with each seed."""

import gc
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from accelerate import PartialState

from factkit.config.monitor import known_metrics
from factkit.config.overrides import Overrides
from factkit.config.schema import ConfigSource, read_config
from factkit.errors import ConfigError, FactkitError, suggest
from factkit.experiments.sweeps.plan import Plan, Variant, read_plan
from factkit.experiments.sweeps.summary import summarise
from factkit.experiments.sweeps.tables import FORMATS
from factkit.files import read_json, replacing
from factkit.files.text import BESIDE_USERS_FILES
from factkit.inference.cluster import Cluster, spread
from factkit.training.output import config_changes, data_changes, outdated_by
from factkit.training.run_writer import RunWriter
from factkit.training.stages import train_into

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Job:
    plan: Plan
    variant: Variant
    seed: int
    train: bool
    overwrite: bool
    number: str

    @property
    def folder(self) -> RunWriter:
        return RunWriter(self.plan.run_path(self.variant, self.seed))


def sweep(
    config: ConfigSource,
    output: str | Path | None = None,
    *,
    overrides: Overrides = (),
    variables: Mapping[str, str] | None = None,
    seeds: Sequence[int] | None = None,
    metrics: Sequence[str] | None = None,
    split: str | None = None,
    reference: str | None = None,
    train: bool = True,
    overwrite: bool = False,
    cluster: Cluster = None,
) -> dict[str, Any]:
    """Train the unfinished runs, and compare the variants. Failed runs are listed under `failures`.

    `cluster` spreads the runs over so many processes, or over the workers of a Dask scheduler or client.
    """
    plan = read_plan(
        config,
        overrides,
        variables,
        output=output and str(output),
        seeds=list(seeds) if seeds else None,
        metrics=list(metrics) if metrics else None,
        split=split,
        reference=reference,
    )
    finished: dict[str, list[int]] = {variant.name: [] for variant in plan.variants}
    failures = []
    _require_reportable(plan)
    stem = "results" if isinstance(config, Mapping) else Path(config).stem
    tables = {form: plan.output / f"{stem}{FORMATS[form][0]}" for form in ("json", *FORMATS)}
    _require_replaceable(tables)
    # Seed by seed, so that a sweep that is stopped early still has every row.
    runs = list(product(plan.seeds, plan.variants))
    jobs = [
        _Job(plan, variant, seed, train, overwrite, f"{number}/{len(runs)}")
        for number, (seed, variant) in enumerate(runs, 1)
    ]
    outcomes = map(_attempt, jobs) if cluster is None or not train else _on_cluster(cluster, jobs)
    for job, (is_finished, cause) in zip(jobs, outcomes, strict=True):
        if is_finished:
            finished[job.variant.name].append(job.seed)
        elif cause:
            failures.append({"variant": job.variant.name, "seed": job.seed, "error": cause})
    summary = summarise(plan, finished, failures)
    if any(finished.values()) and PartialState().is_main_process:
        _write_tables(tables, summary)
    return summary


def _require_replaceable(tables: dict[str, Path]) -> None:
    """Nobody chose these names. They replace only earlier tables, which are what their JSON renders to."""
    for form, file in tables.items():
        if file.exists():
            with suppress(FactkitError, OSError, LookupError, TypeError, ValueError, AttributeError):
                earlier = read_json(tables["json"])
                if "failures" in earlier and file.read_text(encoding="utf-8") == FORMATS[form][1](earlier):
                    continue
            raise FactkitError(
                f"{file} exists and is no table of a sweep as factkit wrote it; "
                "move it away, or choose another folder with -o"
            )


def _write_tables(tables: dict[str, Path], summary: dict[str, Any]) -> None:
    """In such an order that, after a kill, each table that is there still fits the JSON."""
    _require_replaceable(tables)
    for file in reversed(tables.values()):
        file.unlink(missing_ok=True)
    for form, file in tables.items():
        with replacing(file, BESIDE_USERS_FILES) as partial:
            partial.write_text(FORMATS[form][1](summary), encoding="utf-8", newline="")


def _require_reportable(plan: Plan) -> None:
    """Better now than after hours of training. A broken variant fails alone, unless it is the reference."""
    config, _ = read_config(next(item for item in plan.variants if item.name == plan.reference).config)
    known = known_metrics(config)
    problems = [
        f"metrics: unknown '{name}'; {suggest(name, known)}" for name in plan.metrics if name not in known
    ]
    if not config.data.has(plan.split):
        problems.append(f"split: the config has no data.{plan.split}")
    if problems:
        raise ConfigError(problems)


def _on_cluster(cluster: Cluster, jobs: list[_Job]) -> Iterator[tuple[bool, str | None]]:
    """A run whose worker is lost is resumed by another, from its last checkpoint."""
    for job, (is_finished, cause) in zip(jobs, spread(cluster, _attempt, jobs, on_loss=_failed), strict=True):
        if is_finished and not job.folder.is_finished:
            yield _failed(
                job, FactkitError(f"the workers must share the folder {job.plan.output.absolute()}")
            )
            continue
        if is_finished:
            log.info("Run %s is finished: %s, seed %d", job.number, job.variant.name, job.seed)
        yield is_finished, cause


def _attempt(job: _Job) -> tuple[bool, str | None]:
    """Whether the run is finished, and why it failed if it did."""
    try:
        return _bring_to_end(job), None
    except Exception as error:  # A plugin's bug, too, ends only its own run.
        return _failed(job, error)


def _failed(job: _Job, error: Exception) -> tuple[bool, str | None]:
    is_expected = isinstance(error, FactkitError | OSError)
    cause = str(error) if is_expected else f"{type(error).__name__}: {error}"
    log.error("%s, seed %d failed: %s", job.variant.name, job.seed, cause, exc_info=not is_expected)
    return False, cause


def _bring_to_end(job: _Job) -> bool:
    config, filled = read_config(job.variant.config, {"seed": job.seed})
    folder, overwrite = job.folder, job.overwrite
    if not (overwrite and job.train) and (outdated := "; ".join(outdated_by(folder, filled))):
        if not job.train:
            raise FactkitError(f"{folder.path} was trained with {outdated}; run the sweep to train it again")
        log.info("%s was trained with %s, so it is trained again", folder.path, outdated)
        overwrite = True
    if folder.is_finished and not (overwrite and job.train):
        if changes := config_changes(folder, filled):
            raise FactkitError(
                f"{folder.path} was trained with another {', '.join(changes)}; "
                "delete it, choose another folder with -o, or pass --overwrite"
            )
        if changes := data_changes(folder, config.data):
            raise FactkitError(
                f"the data of {', '.join(changes)} has changed since {folder.path} was trained; "
                "delete the run, choose another folder with -o, or pass --overwrite"
            )
        return True
    if job.train:
        log.info("Run %s: %s, seed %d", job.number, job.variant.name, job.seed)
        gc.collect()  # The last run's model has reference cycles.
        train_into(folder, config, filled, resume=not overwrite, overwrite=overwrite, sweep=job.plan.output)
    return job.train
