"""`factkit train`: checks the config, trains, and opens the run."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from factkit.config.overrides import Overrides, as_pairs
from factkit.config.schema import ConfigSource, read_config
from factkit.files import WriteError

if TYPE_CHECKING:
    from factkit.inference.run import Run

log = logging.getLogger(__name__)


def train(
    config: ConfigSource,
    output: str | Path | None = None,
    *,
    overrides: Overrides = (),
    variables: Mapping[str, str] | None = None,
    resume: bool = False,
    overwrite: bool = False,
    start_from: str | Path | Run | None = None,
) -> Run:
    """Train, keep the best epoch, and write the run folder `output` (by default `runs/<config's name>`).

    `start_from` sets the config's key of that name: a run whose weights, vocabulary and topics to go on with.
    """
    if not isinstance(start_from, str | Path | None):
        start_from = start_from.path or (start_from.model.encoder.spec or {})["backbone"]
    if start_from is not None:
        overrides = as_pairs(overrides) | {"start_from": str(start_from)}
    parts, filled = read_config(config, overrides, variables)
    # Imported only now, so that a mistake in the config does not wait for them.
    from factkit.inference.run import load
    from factkit.training.run_writer import RunWriter
    from factkit.training.stages import train_into

    name = "run" if isinstance(config, Mapping) else Path(config).stem
    folder = RunWriter(Path(output or Path("runs", name)).expanduser())
    try:
        train_into(folder, parts, filled, resume, overwrite)
    except (KeyboardInterrupt, WriteError):
        if (folder.successor if overwrite else folder).resume_state.exists():
            instead = " in place of --overwrite" if overwrite else ""
            log.warning("Progress is saved in %s; continue with --resume%s", folder.path, instead)
        raise
    return load(folder.path, device=parts.trainer.device)
