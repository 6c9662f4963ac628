"""Verdicts as HTML: the self-contained report, and the served page that shares its styles and cards."""

import base64
import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from factkit.data import Citation, Evidence, nfc
from factkit.display import wording
from factkit.display.pages import html_templates
from factkit.index import Index
from factkit.inference.verdict import Verdict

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
        values, corpus=corpus, context_of=_context_finder(index), wording=wording, asset=_asset
    )


def _context_finder(index: Index | None) -> Callable[[Citation], Context]:
    @cache
    def document(document_id: str) -> list[Evidence]:
        return index.document(document_id) if index else []

    return lambda citation: _context(citation, document(citation["id"].rpartition(":")[0]))


def _context(citation: Citation, sentences: list[Evidence]) -> Context:
    ids = [nfc(sentence.id) for sentence in sentences]
    if nfc(citation["id"]) not in ids:
        return Context()
    position = ids.index(nfc(citation["id"]))
    # Sentences under another heading would read as if they belonged to this one.
    first = last = position
    while first > 0 and sentences[first - 1].title == sentences[position].title:
        first -= 1
    while last + 1 < len(sentences) and sentences[last + 1].title == sentences[position].title:
        last += 1
    before = [sentence.text for sentence in sentences[first:position]]
    after = [sentence.text for sentence in sentences[position + 1 : last + 1]]
    return Context(
        before[-_NEIGHBOURS:], after[:_NEIGHBOURS], len(before) > _NEIGHBOURS, len(after) > _NEIGHBOURS
    )


@cache
def _asset(name: str) -> str:
    return (files("factkit.display") / "templates" / "web" / name).read_text(encoding="utf-8")


def _hash(name: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(_asset(name).encode()).digest()).decode()}'"
