"""Checking claims against documents, and answers against their context."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from factkit.answers import parse_answer
from factkit.answers.results import AnswerResult, result_of
from factkit.config.overrides import Overrides, as_pairs
from factkit.config.pipeline import find_pipeline
from factkit.data import NOT_ENOUGH_INFO, VERDICTS, Example, Verdict
from factkit.errors import FactkitError
from factkit.files import located
from factkit.files.claims import Claim
from factkit.index import Index
from factkit.index.building import open_corpus
from factkit.index.sources import Sources, as_paths
from factkit.inference import DEFAULT_MODEL
from factkit.inference.claims import ClaimInput, as_example, by_sentence
from factkit.inference.gold import IndexedFiles, count_unmatched, with_quoted_gold
from factkit.inference.language import LanguageWatch
from factkit.inference.pipeline import Pipeline, abstain
from factkit.inference.retrieval import EvidenceFinder
from factkit.inference.run import Run, Spec, load
from factkit.inference.splits import read_split
from factkit.interfaces.reader import Reader
from factkit.progress import track

log = logging.getLogger(__name__)
_AGAINST = "checked against"


class Verifier:
    """Documents and a pipeline, loaded once for many claims. Not thread-safe.

    Args:
        docs: Files or folders. Their index is kept in the cache, and brought up to date here.
        index: An index, or the folder of one made by `factkit index`, in place of `docs`.
        model: A pipeline such as `default`, a run or an NLI checkpoint.
        retriever: Replaces the pipeline's.
        exclude: Files among `docs` that are no evidence, such as the claims themselves.
        fast: Rank fewer candidates, and read only the two most relevant.
        encoding: Of the text files among `docs`, if it is not UTF-8.
        skip_unreadable: Warn of a document that cannot be read, and go on without it.
        decider: Replaces the pipeline's.
        overrides: Changes to the pipeline's config, as for `--set`.
    """

    def __init__(
        self,
        docs: Sources | None = None,
        index: str | Path | Index | None = None,
        model: str | Path | Run = DEFAULT_MODEL,
        retriever: Spec | None = None,
        device: str = "auto",
        exclude: Sources = (),
        fast: bool = False,
        encoding: str | None = None,
        skip_unreadable: bool = True,
        decider: Spec | None = None,
        overrides: Overrides = (),
    ) -> None:
        if docs and index:
            raise FactkitError("give documents or an index, not both")
        self.fast = fast
        self.index = index if isinstance(index, Index) else Index(index) if index else None
        self.run, self.checker = _runs(model, device, retriever, decider, fast, overrides)
        """What judges claims by the evidence that they bring, as `predict` does, and what verifies."""
        self.model_name = str(model.path or "checkpoint") if isinstance(model, Run) else str(model)
        self.retriever = self.checker.part("retriever")
        self._roots = as_paths(docs or ())
        if docs:
            reader = Reader.create({"type": "jsonl", "encoding": encoding or "utf-8"})
            self.index = open_corpus(
                docs, reader, skip_unreadable, exclude, self.checker.part("parsers") or ()
            )
        elif encoding:
            log.warning("The encoding has no effect: it is that of documents, and none are read")
        self._language = LanguageWatch(self.checker.settings.get("language"))

    @cached_property
    def pipeline(self) -> Pipeline:
        if set(labels := self.checker.model.task.labels) != set(VERDICTS):
            raise FactkitError(f"{self.model_name} gives no verdicts: its labels are {', '.join(labels)}")
        in_context, reader = self.checker.part("context_retriever"), Reader.create("jsonl")
        # Past the retrieval cache, which would keep traces of private claims on disk.
        finder = EvidenceFinder(self.index, self.retriever, reader, in_context, remembers=False)
        return self.checker.pipeline(lambda: finder, needs_evidence=True)

    def verify(
        self,
        claims: Iterable[ClaimInput] | ClaimInput,
        split: bool = False,
        min_confidence: float = 0.0,
        within: str | None = None,
    ) -> list[Verdict]:
        """One verdict a claim, in order; with `split`, one a sentence.

        `within` is the key under which each claim's record names the one file to check it against.
        With no documents, a claim is checked against the `evidence` in its record.
        """
        given = [claims] if isinstance(claims, str | Mapping | Claim) else claims
        examples = [as_example(claim, n, self.index is None) for n, claim in enumerate(given, 1)]
        placed = self.placed(examples, within)
        return self._verdicts(by_sentence(placed) if split else placed, min_confidence)

    def verify_answer(self, answer: str, context: Any, question: str | None = None) -> AnswerResult:
        """Check each sentence of an answer against its context, which never touches the disk.

        `context` is a string, or a list of strings, `{"text", "title", "id"}` objects, JSON records, or
        LangChain's or LlamaIndex's documents.
        """
        return self._result({"answer": answer, "context": context, "question": question}, 1)

    def verify_answers(
        self, records: Iterable[Mapping[str, Any] | tuple[str, Mapping[str, Any]]]
    ) -> Iterator[AnswerResult]:
        """As `verify_answer` for each record, as it comes. A pair is a record after its place, for errors."""
        for position, item in enumerate(records, 1):
            place, record = item if isinstance(item, tuple) else (f"answer {position}", item)
            with located(place):
                result = self._result(record, position)
            yield result

    def evaluate(
        self,
        path: str | Path,
        reader: Spec | None = None,
        min_confidence: float = 0.0,
        within: str | None = None,
    ) -> dict[str, Any]:
        """The metrics of exactly the verdicts that `verify` gives for a labelled file."""
        chosen, examples = self.labelled(path, reader, within)
        metrics = chosen.metrics(examples, self._verdicts(examples, min_confidence))
        metrics |= self.pipeline.finder().describe(examples)
        if self.index and any(example.gold for example in examples):
            metrics["gold_unmatched"] = count_unmatched(examples, self.index)
        return metrics

    def labelled(
        self, path: str | Path, reader: Spec | None, within: str | None
    ) -> tuple[Reader, list[Example]]:
        """A labelled file's reader, and its examples as they are checked, with their gold found."""
        chosen = Reader.create(reader) if reader else self.checker.part("reader")
        examples = read_split(chosen, Path(path), self.checker.model.task)
        with located(str(path)):
            examples = self.placed(examples, within)
            return chosen, [
                with_quoted_gold(item, self._files) for item in examples
            ] if self.index else examples

    def placed(self, examples: Sequence[Example], within: str | None) -> list[Example]:
        """Each example with what it is checked against: the documents, one of them, or its evidence."""
        if self.index is None:
            if within:
                raise FactkitError("`within` names files among the documents; give docs or an index")
            if bare := next((item for item in examples if item.evidence is None and not item.answer), None):
                raise FactkitError(
                    f"claim {bare.id} brings no evidence, and there are no documents to check against; "
                    "give them with --docs PATH or --index INDEX"
                )
            return [replace(item, fields={**item.fields, _AGAINST: "evidence"}) for item in examples]
        if any(example.answer for example in examples):
            raise FactkitError("answers are checked against their own context; leave out the documents")
        placed = []
        for example in examples:
            if example.evidence or example.fields.get("evidence"):
                example = replace(example, fields={**example.fields, _AGAINST: "documents"})
            with located(f"claim {example.id}"):
                documents = self._files.documents(example, within) if within else None
            placed.append(replace(example, evidence=None, documents=documents))
        if count := sum(_AGAINST in example.fields for example in placed):
            log.warning(
                "%d claim(s) bring evidence, which is not read: the documents are searched instead", count
            )
        return placed

    @cached_property
    def _files(self) -> IndexedFiles:
        assert self.index is not None
        return IndexedFiles(self.index, [root for root in self._roots if root != self.index.folder])

    def _verdicts(self, examples: Sequence[Example], min_confidence: float) -> list[Verdict]:
        self._language.check([example.claim for example in examples])
        verdicts = list(self.pipeline.verdicts(track(examples, "Verifying", len(examples))))
        for example, verdict in zip(examples, verdicts, strict=True):
            if (
                verdict["label"] != NOT_ENOUGH_INFO
                and verdict["probabilities"][verdict["label"]] < min_confidence
            ):
                abstain(verdict)
            if _AGAINST in example.fields:
                verdict["checked_against"] = example.fields[_AGAINST]
        return verdicts

    def _result(self, record: Mapping[str, Any], position: int) -> AnswerResult:
        answer = parse_answer(record, position)
        self._language.check([record.get("answer", "")])
        return result_of(answer, list(self.pipeline.verdicts(answer.examples)))


def _runs(
    model: str | Path | Run,
    device: str,
    retriever: Spec | None,
    decider: Spec | None,
    fast: bool,
    overrides: Overrides,
) -> tuple[Run, Run]:
    if isinstance(model, Run):
        return model, model.for_documents(retriever, decider, fast, overrides)
    name = "default" if model == DEFAULT_MODEL else model
    if find_pipeline(name):
        run = load(name, retriever=retriever, device=device, fast=fast, decider=decider, overrides=overrides)
        return run, run.for_documents(None, None, fast, ())
    changes = as_pairs(overrides)
    labels = {"labels": changes.pop("labels")} if "labels" in changes else {}
    run = load(name, device=device, fast=fast, overrides=labels)
    return run, run.for_documents(retriever, decider, fast, changes)


def verify(
    claims: Iterable[ClaimInput] | ClaimInput,
    docs: Sources | None = None,
    *,
    split: bool = False,
    min_confidence: float = 0.0,
    within: str | None = None,
    **options: Any,
) -> list[Verdict]:
    """Verdicts with cited evidence. `options` are those of `Verifier`; keep one of those for many calls."""
    return Verifier(docs, **options).verify(claims, split, min_confidence, within)
