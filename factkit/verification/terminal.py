"""Verdicts in a terminal. Words carry the meaning, and colour only repeats it."""

import re
from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from factkit.data import REFUTES, SUPPORTS, Citation
from factkit.verification import wording
from factkit.verification.verdict import Verdict

_COLOURS: dict[str | None, str] = {SUPPORTS: "green", REFUTES: "red"}
_MAX_WIDTH = 110
_EVIDENCE_INDENT = len("  supports  ")
# Control characters, half surrogates, and the marks that reorder the text after them.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")


def print_verdicts(verdicts: Sequence[Verdict], console: Console | None = None) -> None:
    """Print each verdict with its evidence, and after several a line of totals."""
    console = console or Console()
    several = len(verdicts) > 1
    for verdict in verdicts:
        _print_verdict(console, verdict, show_id=several)
        if several:
            console.line()
    if len(verdicts) != 1:
        _print(console, Text(wording.summary(verdicts), "bold"))


def _print_verdict(console: Console, verdict: Verdict, show_id: bool) -> None:
    label = verdict["label"]
    heading = Text.assemble(
        (label, f"bold {_COLOURS.get(label, 'yellow')}"),
        "  ",
        (f"[{_inert(verdict['id'])}] " if show_id else "", "dim"),
        (_inert(verdict["claim"]), "bold"),
    )
    _print(console, heading, hanging=len(label) + 2)
    chances = (f"{name.lower()} {wording.percent(p)}" for name, p in verdict["probabilities"].items())
    _print(console, Text("  " + ", ".join(chances), "dim"), hanging=2)
    for warning in wording.warnings(verdict):
        _print(console, Text(f"  ! {warning}", "bold yellow"), hanging=4)
    for citation in verdict["evidence"]:
        _print_citation(console, citation)
    if not verdict["evidence"]:
        _print(console, Text("  Nothing relevant was found in the documents."), hanging=2)


def _print_citation(console: Console, citation: Citation) -> None:
    stance = f"  {wording.stance(citation)}".ljust(_EVIDENCE_INDENT)
    sentence = Text.assemble((stance, _COLOURS.get(citation["stance"], "yellow")), _inert(citation["text"]))
    _print(console, sentence, hanging=_EVIDENCE_INDENT)
    place = wording.place(citation) + (f" ({citation['title']})" if citation["title"] else "")
    _print(console, Text(" " * _EVIDENCE_INDENT + _inert(place), "dim"), hanging=_EVIDENCE_INDENT)


def _print(console: Console, text: Text, hanging: int = 0) -> None:
    """Wrap under the first `hanging` columns. A pipe gets whole lines, for grep."""
    room = min(console.width, _MAX_WIDTH) - hanging
    if console.is_terminal and room > 0:
        lines = text[hanging:].wrap(console, room, overflow="fold")
        for line in lines:
            line.rstrip()
        text = text[:hanging] + Text("\n" + " " * hanging).join(lines)
    console.print(text, soft_wrap=True)


def _inert(text: str) -> str:
    """One line, with whatever a terminal would act on spelled out, as in \\x1b."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], " ".join(text.split()))
