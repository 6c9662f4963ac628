"""Commands that search documents and check claims against them."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

import click

import factkit
from factkit.cli.common import (
    FILE,
    PATH,
    Command,
    component_option,
    device_option,
    fast_option,
    json_option,
    print_json,
    print_json_line,
    print_metrics,
)
from factkit.errors import FactkitError
from factkit.inference import DEFAULT_MODEL

if TYPE_CHECKING:
    from factkit.files.claims import Claim

_FAILING_LABELS = {"refuted": {factkit.REFUTES}, "unsupported": {factkit.REFUTES, factkit.NOT_ENOUGH_INFO}}


encoding_option = click.option("--encoding", metavar="NAME", help="Of the documents.  [default: utf-8]")


def verifier_options(command: Any) -> Any:
    for decorate in (
        device_option,
        fast_option,
        encoding_option,
        component_option("retriever", "title links and BM25; its sentences are then reranked"),
        click.option(
            "--model", metavar="RUN", default=DEFAULT_MODEL, show_default=True, help="A run or checkpoint."
        ),
        click.option("--index", type=PATH, help="An index made by `factkit index`."),
        click.option(
            "--docs", type=PATH, multiple=True, help="A document or a folder of them; may be repeated."
        ),
    ):
        command = decorate(command)
    return command


@click.command(cls=Command)
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True, type=PATH)
@click.option("-o", "--output", metavar="INDEX", required=True, help="The index folder.")
@component_option("reader", "jsonl, which reads documents and FEVER's dump")
@encoding_option
@json_option
def index(sources: tuple[Path, ...], output: str, reader: Any, encoding: str | None, as_json: bool) -> None:
    """Index documents or a FEVER Wikipedia dump.

    Run it again to bring the index up to date; only changed files are read.
    """
    if encoding:
        reader = (reader if isinstance(reader, dict) else {"type": reader or "jsonl"}) | {
            "encoding": encoding
        }
    print_metrics(
        factkit.build_index(sources, output, reader and factkit.Reader.create(reader)).summary, as_json
    )


@click.command(cls=Command)
@click.argument("file", type=FILE)
@click.option("--index", "corpus", metavar="INDEX", type=PATH, required=True, help="An index, or documents.")
@component_option("reader", "fever for FEVER's files, or else jsonl")
@component_option("retriever", "title links and BM25, reranked, and a second hop")
@json_option
def retrieve(file: Path, corpus: Path, reader: Any, retriever: Any, as_json: bool) -> None:
    """Print each claim's top sentences as JSON Lines, and their recall where gold is known."""
    from factkit.data import cite
    from factkit.index.building import open_corpus
    from factkit.inference.retrieval import retrieve_cached, shipped_retriever
    from factkit.metrics import covers_gold

    examples = list(factkit.Reader.create(reader or _reader_for(file)).read(file))
    searched = open_corpus(corpus, skip_unreadable=True)
    finder = factkit.Retriever.create(retriever) if retriever else shipped_retriever("two_hops")
    found = retrieve_cached(finder, [example.query for example in examples], searched)
    results = [
        {
            "id": example.id,
            "claim": example.claim,
            "evidence": [cite(hit.evidence, hit.score) for hit in hits],
        }
        for example, hits in zip(examples, found, strict=True)
    ]
    covered = [
        covers_gold(example, (hit.evidence.id for hit in hits))
        for example, hits in zip(examples, found, strict=True)
        if example.gold
    ]
    recall = fmean(covered) if covered else None
    if as_json:
        counts = {"count": len(examples), "with_gold": len(covered), "corpus": searched.summary}
        print_json({"recall": recall, **counts, "results": results})
        return
    for result in results:
        print_json_line(result)
    if recall is not None:
        top_k = max(map(len, found))
        click.echo(f"Recall@{top_k}: {recall:.4f} on the {len(covered)} claims with gold evidence", err=True)


def _reader_for(file: Path) -> str:
    """No run says what the file is. Only FEVER's files have lists as evidence items."""
    from factkit.files import read_records

    evidence = next((record["evidence"] for _, record in read_records(file) if record.get("evidence")), None)
    return "fever" if isinstance(evidence, list) and isinstance(evidence[0], list) else "jsonl"


@click.command(cls=Command)
@click.argument("texts", metavar="[CLAIM]...", nargs=-1)
@verifier_options
@click.option("--claims", "claims_file", type=FILE, help="Claims in a text, CSV or JSON Lines file.")
@click.option("--claims-encoding", metavar="NAME", default="utf-8", show_default=True, help="Of the claims.")
@click.option("--split", is_flag=True, help="Check a passage sentence by sentence.")
@click.option(
    "--min-confidence", type=click.FloatRange(0, 1), default=0.0, help="Below this, say NOT ENOUGH INFO."
)
@click.option(
    "--fail-on",
    type=click.Choice(list(_FAILING_LABELS)),
    help="Exit with 1 if a claim is refuted, or if one is anything but supported. Disagreement fails both.",
)
@click.option(
    "--html", type=click.Path(dir_okay=False, path_type=Path), help="Also write a page of the verdicts."
)
@json_option
def verify(
    texts: tuple[str, ...],
    claims_file: Path | None,
    claims_encoding: str,
    split: bool,
    min_confidence: float,
    fail_on: str | None,
    html: Path | None,
    as_json: bool,
    **verifier_arguments: Any,
) -> None:
    """Check claims against documents, and cite the evidence.

    Claims come from the arguments and --claims, or else from standard input, one a line.
    """
    if not (verifier_arguments["docs"] or verifier_arguments["index"]):
        raise FactkitError("say what to check against, with --docs PATH or --index INDEX")
    if html and not html.parent.is_dir():
        raise FactkitError(f"--html: the folder {html.parent} does not exist")
    if paths := list(filter(os.path.isfile, texts)):
        raise FactkitError(f"{paths[0]} is a file, not a claim; put --docs or --claims before each file")
    claims = _gather_claims(texts, claims_file, split, claims_encoding)

    from factkit.display.verdict_lines import print_verdicts
    from factkit.display.verdict_page import render_report

    exclude = [path for path in (claims_file, html) if path]
    # A gate must not pass a claim because the document that refutes it could not be read.
    verifier = factkit.Verifier(**verifier_arguments, exclude=exclude, skip_unreadable=not fail_on)
    verdicts = verifier.verify(claims, split, min_confidence)
    if as_json:
        print_json(verdicts)
    else:
        print_verdicts(verdicts)
    if html:
        html.write_text(render_report(verdicts, verifier.index, verifier.model_name), encoding="utf-8")
    if fail_on and any(
        verdict["conflict"] or verdict["label"] in _FAILING_LABELS[fail_on] for verdict in verdicts
    ):
        sys.exit(1)


def _gather_claims(
    texts: Iterable[str], file: Path | None, split: bool, encoding: str
) -> list["str | Claim"]:
    from factkit.files.claims import Claim, read_claims, read_passages, read_stream

    claims: list[str | Claim] = [text for text in texts if text != "-"]
    if file:
        claims += (read_passages if split else read_claims)(file, encoding)
    if "-" in texts or not (claims or file or sys.stdin.isatty()):
        claims += read_stream(sys.stdin.buffer, split, encoding)
    if not claims:
        raise FactkitError("no claims: give them as arguments, with --claims FILE, or on standard input")
    return claims
