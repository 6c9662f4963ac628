"""`--set a.b=VALUE`."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from factkit.config.jsonnet import evaluate
from factkit.errors import FactkitError

Overrides = Mapping[str, Any] | Iterable[str]
"""Values by dotted path, or `a.b=VALUE` strings."""


def parse_value(text: str) -> Any:
    """JSON; or Jsonnet, if it opens with a bracket or a quote; or else the text itself."""
    try:
        return json.loads(text)
    except json.JSONDecodeError:
        return evaluate(text, "the value") if text.startswith(("{", "[", "'")) else text


def apply_overrides(
    config: dict[str, Any],
    overrides: Overrides,
    with_defaults: Callable[[dict[str, Any]], dict[str, Any]] = dict,
) -> dict[str, Any]:
    for path, value in _pairs(overrides):
        if any(key.isdecimal() for key in path.split(".")):  # The list may exist only as a default.
            config = with_defaults(config)
        config = _replace(config, path.split("."), value, path)
    return config


def as_pairs(overrides: Overrides) -> dict[str, Any]:
    """Values by dotted path, in the order in which they take effect."""
    values: dict[str, Any] = {}
    for path, value in _pairs(overrides):
        values.pop(path, None)
        values[path] = value
    return values


def _pairs(overrides: Overrides) -> Iterable[tuple[str, Any]]:
    return overrides.items() if isinstance(overrides, Mapping) else map(_parse_override, overrides)


def differences(stored: Any, config: Any, path: str = "") -> list[str]:
    """The dotted paths at which two configs with their defaults filled in disagree."""
    if isinstance(stored, dict) and isinstance(config, dict):
        return [
            found
            for key in stored | config
            for found in differences(stored.get(key), config.get(key), f"{path}.{key}")
        ]
    return [] if stored == config else [path.removeprefix(".")]


def _parse_override(text: str) -> tuple[str, Any]:
    path, equals, value = text.partition("=")
    if not equals or not path:
        raise FactkitError(f"--set takes PATH=VALUE, as in trainer.epochs=3; found '{text}'")
    return path.strip(), parse_value(value)


def _replace(node: Any, keys: list[str], value: Any, path: str) -> Any:
    if not keys:
        return value
    key, *rest = keys
    if isinstance(node, list):
        if not key.isdecimal() or int(key) >= len(node):
            raise FactkitError(
                f"--set {path}: '{key}' is not a position in a list of {len(node)}, counted from 0"
            )
        return [_replace(item, rest, value, path) if i == int(key) else item for i, item in enumerate(node)]
    if isinstance(node, str):
        node = {"type": node}
    if node is None or (key == "type" and not rest and isinstance(node, dict) and node.get("type") != value):
        node = {}  # A component of another type starts from its own defaults.
    if not isinstance(node, dict):
        raise FactkitError(f"--set {path}: {json.dumps(node)} has no key '{key}'")
    return {**node, key: _replace(node.get(key), rest, value, path)}
