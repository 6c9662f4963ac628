"""Verdicts as HTML: the self-contained report, and the served page that shares its styles and cards."""

import base64
import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib.resources import files
from itertools import takewhile
from pathlib import Path
from typing import Any

from factkit.answers.results import AnswerResult
from factkit.data import Citation, Evidence, Verdict
from factkit.display import wording
from factkit.display.pages import html_templates
from factkit.index import Index

_NEIGHBOURS = 2
_TEMPLATES = html_templates("web")


@dataclass(frozen=True)
class Context:
    """The sentences around a citation, and whether its section goes on beyond them."""

    before: Sequence[str] = ()
    after: Sequence[str] = ()
    more_before: bool = False
    more_after: bool = False


def render_report(verdicts: Sequence[Verdict], index: Index | None, model_name: str) -> str:
    """One page that loads nothing and runs no script."""
    return _render("report.html", index, verdicts=verdicts, model_name=model_name, policy=content_policy())


def render_answers(results: Sequence[AnswerResult], model_name: str) -> str:
    """As `render_report`, for checked answers."""
    return _render("answers.html", None, results=results, model_name=model_name, policy=content_policy())


def is_own_page(file: Path) -> bool:
    with file.open("rb") as stream:
        return " · factkit</title>".encode() in stream.read(2000)


def render_page(index: Index | None, model_name: str) -> str:
    """The page on which a person types a claim."""
    return _render("page.html", index, model_name=model_name)


def render_cards(verdicts: Sequence[Verdict], index: Index | None) -> str:
    """The verdicts alone, for that page to insert."""
    return _render("cards.html", index, verdicts=verdicts)


def content_policy(served: bool = False) -> str:
    """A Content-Security-Policy that admits our own inline style and script, by their hashes."""
    rules = ["default-src 'none'", "base-uri 'none'", "form-action 'none'", "img-src data:"]
    rules.append(f"style-src {_hash('style.css')}")
    if served:
        rules += [f"script-src {_hash('page.js')}", "connect-src 'self'", "frame-ancestors 'none'"]
    return "; ".join(rules)


def _render(template: str, index: Index | None, **values: Any) -> str:
    corpus: Mapping[str, object] | None = index.summary if index else None
    return _TEMPLATES.get_template(template).render(
        values, corpus=corpus, context_of=partial(_context, index), wording=wording, asset=_asset
    )


def _context(index: Index | None, citation: Citation) -> Context:
    before, after = index.neighbours(citation["id"], _NEIGHBOURS + 1) if index else ([], [])

    def same_section(sentences: Iterable[Evidence]) -> list[str]:
        """Sentences under another heading would read as if they belonged to this one."""
        return [item.text for item in takewhile(lambda item: item.title == citation["title"], sentences)]

    earlier, later = same_section(reversed(before))[::-1], same_section(after)
    return Context(
        earlier[-_NEIGHBOURS:], later[:_NEIGHBOURS], len(earlier) > _NEIGHBOURS, len(later) > _NEIGHBOURS
    )


@cache
def _asset(name: str) -> str:
    return (files("factkit.display") / "templates" / "web" / name).read_text(encoding="utf-8")


def _hash(name: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(_asset(name).encode()).digest()).decode()}'"
