"""Finding and evaluating Jsonnet configs."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import _jsonnet

import factkit_configs
from factkit.errors import FactkitError, suggest
from factkit.files import TABLE_SUFFIXES, suffix_of

SHIPPED = Path(factkit_configs.__file__).parent


def shipped_configs(kind: Literal["config", "pipeline", "sweep"] = "config") -> dict[str, Path]:
    folder = SHIPPED if kind == "config" else SHIPPED / f"{kind}s"
    return {path.stem: path for path in sorted(folder.glob("*.jsonnet"))}


def find_config(config: str | Path, kind: Literal["config", "sweep"] = "config") -> Path:
    if Path(config).is_file():
        if suffix_of(config) in (".jsonl", *TABLE_SUFFIXES):
            raise FactkitError(
                f"{config} is data, not a config; `factkit init` writes a config that can name it"
            )
        return Path(config)
    shipped = shipped_configs(kind)
    if str(config) not in shipped:
        raise FactkitError(
            f"'{config}' is neither a file nor a shipped {kind}; {suggest(str(config), shipped)}"
        )
    return shipped[str(config)]


def evaluate_file(path: Path, variables: Mapping[str, str] | None = None) -> Any:
    """`std.extVar` sees `variables` and the environment's FACTKIT_* variables.

    Jsonnet cannot ask whether a variable is set, so those that shipped configs read default to empty.
    """
    environment = {name: value for name, value in os.environ.items() if name.startswith("FACTKIT_")}
    try:
        source = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise FactkitError(f"{path}: not UTF-8 text; save the file as UTF-8") from error
    return evaluate(
        source,
        str(path),
        {"FACTKIT_DATA": "", "variant": "", "scale": "", **environment, **(variables or {})},
    )


def evaluate(source: str, name: str, variables: Mapping[str, str] | None = None) -> Any:
    try:
        return json.loads(
            _jsonnet.evaluate_snippet(name, source, jpathdir=str(SHIPPED), ext_vars=dict(variables or {}))
        )
    except RuntimeError as error:
        raise FactkitError(f"cannot evaluate {name}: {str(error).strip()}") from error
