"""Checked answers in a terminal: each sentence's verdict, and the evidence of those that need a look."""

from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from factkit.answers.results import AnswerResult
from factkit.data import NOT_ENOUGH_INFO, SUPPORTS
from factkit.display import wording
from factkit.display.terminal import inert, print_wrapped
from factkit.display.verdict_lines import COLOURS, print_citation

_LABEL_WIDTH = len(NOT_ENOUGH_INFO) + 2


def print_answer(result: AnswerResult, console: Console | None = None) -> None:
    console = console or Console()
    style = "bold green" if result["label"] == "supported" else "bold red"
    details = f"  answer {inert(result['id'])}, support {wording.percent(result['support'])}"
    print_wrapped(console, Text.assemble((result["label"].upper(), style), details))
    for sentence in result["sentences"]:
        label, text = sentence["label"], inert(sentence["text"])
        if sentence["skipped"]:
            line = Text(f"{'skipped':{_LABEL_WIDTH}}{text} ({sentence['skipped']})", "dim")
        else:
            line = Text.assemble((label.ljust(_LABEL_WIDTH), COLOURS.get(label, "yellow")), text)
        print_wrapped(console, line, hanging=_LABEL_WIDTH)
        for citation in sentence["evidence"] if label != SUPPORTS else ():
            print_citation(console, {**citation, "id": f"context {citation['id']}"})
    console.line()


def print_totals(results: Sequence[AnswerResult], console: Console | None = None) -> None:
    supported = sum(result["label"] == "supported" for result in results)
    totals = f"{supported} supported, {len(results) - supported} unsupported"
    print_wrapped(console or Console(), Text(f"{wording.counted(len(results), 'answer')}: {totals}", "bold"))
