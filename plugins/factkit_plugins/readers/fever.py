import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import PositiveInt

from factkit import NOT_ENOUGH_INFO, Evidence, Example, FactkitError, Prediction, Reader
from factkit.data import cite
from factkit.files import UTF8, located, parse_records
from factkit.files.native import as_id, as_list, as_text, claim_of, fold_keys, id_of, label_of
from factkit.metrics import SCORED_SENTENCES, evidence_metrics, label_metrics
from factkit_plugins.readers.base import Placed, TextReader
from factkit_plugins.readers.wikipedia import read_dump, sentence_id, title_of, unescape

_SUBMISSION_KEYS = {"id", "predicted_label", "predicted_evidence"}


@Reader.register("fever")
class FeverReader(TextReader):
    """FEVER's claim files and Wikipedia dump, and KernelGAT's files, which bring their own candidates.

    Args:
        candidates: Of a claim's candidates in a KernelGAT file, keep so many, by score. Null keeps all.
        encoding: Of the files, such as `cp1252` or `utf-16`.
    """

    corpus_suffixes = (".jsonl", ".jsonl.gz", ".zip")

    def __init__(self, candidates: PositiveInt | None = SCORED_SENTENCES, encoding: str = UTF8) -> None:
        super().__init__(encoding)
        self.candidates = candidates

    def placed(self, path: Path) -> Placed:
        for position, (place, record) in enumerate(parse_records(self.lines(path), str(path)), 1):
            with located(place):
                yield place, self._example(fold_keys(record), position)

    def _example(self, record: Mapping[str, Any], position: int) -> Example:
        entries = as_list(record.get("evidence") or [], "evidence")
        is_kernel_gat = any(
            isinstance(entry, list) and entry and isinstance(entry[0], str) for entry in entries
        )
        return Example(
            id=id_of(record, position),
            claim=unescape(claim_of(record)),
            label=label_of(record, self.task),
            evidence=_candidates(entries, self.candidates) if is_kernel_gat else None,
            gold=() if is_kernel_gat else _gold_groups(entries),
        )

    def read_corpus(self, path: Path) -> Iterator[Evidence]:
        yield from read_dump(path, self.encoding)

    def metrics(self, examples: Sequence[Example], predictions: Sequence[Prediction]) -> dict[str, Any]:
        metrics = label_metrics(examples, predictions)
        # KernelGAT's files name no gold groups. `factkit score` on the official file scores their evidence.
        lacks_gold = any(example.label != NOT_ENOUGH_INFO for example in examples) and not any(
            example.gold for example in examples
        )
        return metrics if lacks_gold else metrics | evidence_metrics(examples, predictions)

    def write_submission(self, predictions: Iterable[Prediction]) -> Iterator[str]:
        for prediction in predictions:
            claim_id = prediction["id"]
            cited = (item["id"].rpartition(":") for item in prediction["evidence"][:SCORED_SENTENCES])
            evidence = []
            for page, _, line in cited:
                if not page or not line.isdecimal():
                    raise FactkitError(
                        f"claim {claim_id}: the fever format needs evidence ids like 'Page_name:3'"
                    )
                evidence.append([page, int(line)])
            yield json.dumps(
                {
                    "id": int(claim_id)
                    if claim_id.isdecimal() and str(int(claim_id)) == claim_id
                    else claim_id,
                    "predicted_label": prediction["label"],
                    "predicted_evidence": evidence,
                }
            )

    def read_submission(self, path: Path) -> Iterator[Prediction]:
        for place, record in parse_records(self.lines(path), str(path)):
            with located(place):
                record = fold_keys(record, _SUBMISSION_KEYS)
                if missing := _SUBMISSION_KEYS - record.keys():
                    raise FactkitError(
                        f"no '{min(missing)}'; write submissions with `factkit predict --format fever`"
                    )
                pairs = as_list(record["predicted_evidence"], "predicted_evidence")
                yield Prediction(
                    id=as_id(record["id"]),
                    claim="",
                    label=self.task.label(record["predicted_label"]),
                    probabilities={},
                    evidence=[cite(Evidence("", id=sentence_id(pair))) for pair in pairs],
                )


def _gold_groups(entries: list[Any]) -> tuple[tuple[str, ...], ...]:
    groups = []
    for entry in entries:
        if not (isinstance(entry, list) and all(isinstance(item, list) and len(item) == 4 for item in entry)):
            raise FactkitError(
                f"evidence must be groups of [annotation id, evidence id, page, line], found {entry!r:.60}; "
                "for the native format use the reader 'jsonl'"
            )
        groups.append(tuple(sentence_id(item[2:]) for item in entry if item[2] is not None))
    return tuple(dict.fromkeys(filter(None, groups)))


def _candidates(entries: list[Any], count: int | None) -> tuple[Evidence, ...]:
    """Sorted by id and without scores, because in these files both order and score give the gold away."""
    scores = {}
    for entry in entries:
        if not isinstance(entry, list) or len(entry) < 3:
            raise FactkitError(f"a candidate must be [page, line, text, score], found {entry!r:.60}")
        name = sentence_id(entry[:2])
        candidate = Evidence(unescape(as_text(entry[2], "text")), title_of(entry[0]), name)
        scores[candidate] = entry[3] if len(entry) > 3 and isinstance(entry[3], int | float) else 0
    best = sorted(scores, key=lambda candidate: -scores[candidate])[:count]
    return tuple(sorted(best, key=lambda candidate: candidate.id))
