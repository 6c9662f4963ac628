"""Users' text in a terminal."""

import re

from rich.console import Console
from rich.text import Text

_MAX_WIDTH = 110
# Control characters, half surrogates, and the marks that reorder the text after them.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


def print_wrapped(console: Console, text: Text, hanging: int = 0) -> None:
    """Wrap under the first `hanging` columns. A pipe gets whole lines, for grep."""
    room = min(console.width, _MAX_WIDTH) - hanging
    if console.is_terminal and room > 0:
        lines = text[hanging:].wrap(console, room, overflow="fold")
        for line in lines:
            line.rstrip()
        text = text[:hanging] + Text("\n" + " " * hanging).join(lines)
    console.print(text, soft_wrap=True)


def inert(text: str) -> str:
    """One line, with whatever a terminal would act on spelled out, as in \\x1b."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], " ".join(text.split()))
