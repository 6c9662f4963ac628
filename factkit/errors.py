"""Mistakes that a user can mend. The command line prints them without a traceback."""

import difflib
from collections.abc import Iterable
from importlib.util import find_spec


class FactkitError(Exception):
    """Something is wrong with the input, config or installation, and the message says what."""


class ConfigError(FactkitError):
    """Every problem found in a config, each led by its dotted path."""

    def __init__(self, problems: list[str]) -> None:
        self.problems = problems
        heading = f"{len(problems)} problem{'s' if len(problems) > 1 else ''} in the config:"
        super().__init__("\n  ".join([heading, *problems]))


def suggest(name: str, known: Iterable[str]) -> str:
    """The nearest valid name, or all of them when none is near."""
    names = sorted(known)
    if near := difflib.get_close_matches(name, names, n=1):
        return f"did you mean '{near[0]}'?"
    return f"choose from: {', '.join(names)}" if names else "there are none to choose from"


def require_extra(extra: str, *modules: str) -> None:
    """Name the extra that brings these modules, if any is not installed."""
    if missing := [name for name in modules if find_spec(name) is None]:
        raise FactkitError(
            f"this needs factkit's extra '{extra}'; run: pip install {' '.join(missing)} "
            f'(or in a clone: pip install ".[{extra}]")'
        )
