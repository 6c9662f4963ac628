import logging
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from factkit import NOT_ENOUGH_INFO, REFUTES, SUPPORTS, Evidence, Example, FactkitError, Prediction, Reader
from factkit.files import located, read_json, read_records, read_rows
from factkit.metrics import harmonic_mean
from factkit.native import as_id, as_list, as_text, claim_of, id_of
from factkit_plugins.readers.wikipedia import sentence_id, unescape

log = logging.getLogger(__name__)

# TARSA, section 4.
_MERGED = {
    **dict.fromkeys(["true", "mostly true"], SUPPORTS),
    **dict.fromkeys(["false", "mostly false"], REFUTES),
    **dict.fromkeys(["mixture", "unproven", "undetermined"], NOT_ENOUGH_INFO),
}

_COLUMNS = 13
_ID, _URL, _CLAIM, _VERDICT, _SNIPPET, _GOLD = 0, 3, 6, 7, 9, 12
_SENTENCE = re.compile(r"(\d+)_\{(.*?)\}(?=\s*\d+_\{|\s*$)", re.DOTALL)


@dataclass
class _CsvClaim:
    id: str
    text: str
    verdict: str
    pages: list[str] = field(default_factory=list)
    sentences: list[Evidence] = field(default_factory=list)
    gold: list[tuple[str, ...]] = field(default_factory=list)


@Reader.register("snopes")
class SnopesReader(Reader):
    """The UKP Snopes corpus, as JSON Lines with `snopes.page.json` for its corpus, or as the raw CSV.

    Verdicts merge as in TARSA. Training and scoring drop claims with any other verdict, and count them.

    Args:
        pages: Search the pages that the file `listed` for a claim, or `all` of the corpus.
        csv_evidence: In the CSV, a claim's snippets are `given` whole, or are `retrieved` from, with the CSV
            as the corpus.
    """

    corpus_suffixes = (".json", ".csv")

    def __init__(
        self,
        pages: Literal["listed", "all"] = "listed",
        csv_evidence: Literal["given", "retrieved"] = "given",
    ) -> None:
        self.pages = pages
        self.csv_evidence = csv_evidence

    def read(self, path: Path) -> Iterator[Example]:
        return (example for example, _ in self._with_verdicts(path))

    def read_labelled(self, path: Path) -> Iterator[Example]:
        dropped: Counter[str] = Counter()
        for example, verdict in self._with_verdicts(path):
            if example.label is None and (verdict or _is_csv(path)):
                dropped[verdict or "none"] += 1
            else:
                yield example
        if dropped:
            counts = ", ".join(f"{verdict} {count}" for verdict, count in dropped.most_common())
            log.warning("%s: dropped %d claim(s) with other verdicts: %s", path, dropped.total(), counts)

    def _with_verdicts(self, path: Path) -> Iterator[tuple[Example, str]]:
        for example, verdict in self._csv_examples(path) if _is_csv(path) else self._json_examples(path):
            yield example if self.pages == "listed" else replace(example, documents=None), verdict

    def _csv_examples(self, path: Path) -> Iterator[tuple[Example, str]]:
        for claim in _csv_claims(path):
            example = Example(
                id=claim.id,
                claim=claim.text,
                evidence=tuple(claim.sentences) if self.csv_evidence == "given" else None,
                label=_MERGED.get(claim.verdict),
                gold=tuple(claim.gold),
                documents=tuple(claim.pages),
            )
            yield example, claim.verdict

    def _json_examples(self, path: Path) -> Iterator[tuple[Example, str]]:
        for position, (place, record) in enumerate(read_records(path), 1):
            with located(place):
                verdict = _verdict("" if record.get("label") is None else str(record["label"]))
                yield self._json_example(record, position, verdict), verdict

    def _json_example(self, record: Mapping[str, Any], position: int, verdict: str) -> Example:
        # `predicted_evidence` is never read: it can be the gold evidence.
        pages = record.get("predicted_pages")
        groups = (as_list(group, "evidence") for group in as_list(record.get("evidence") or [], "evidence"))
        label = None
        with suppress(FactkitError):  # Any other verdict is dropped and counted.
            label = self.task.label(_MERGED.get(verdict, verdict))
        return Example(
            id=id_of(record, position),
            claim=_clean(claim_of(record)),
            label=label,
            gold=tuple(tuple(map(sentence_id, group)) for group in groups if group),
            documents=None if pages is None else tuple(map(as_id, as_list(pages, "predicted_pages"))),
        )

    def read_corpus(self, path: Path) -> Iterator[Evidence]:
        if _is_csv(path):
            yield from (sentence for claim in _csv_claims(path) for sentence in claim.sentences)
            return
        if not isinstance(pages := read_json(path), dict):
            raise FactkitError(f"{path}: expected an object of pages by id")
        for page_id, page in pages.items():
            with located(f"{path}, page {page_id}"):
                lines = as_list(page.get("lines") if isinstance(page, dict) else page, "lines")
                for number, line in enumerate(lines):
                    if text := _clean(as_text(line, "lines")):
                        yield Evidence(text, id=f"{page_id}:{number}")

    def metrics(self, examples: Sequence[Example], predictions: Sequence[Prediction]) -> dict[str, Any]:
        metrics = super().metrics(examples, predictions)
        # What TARSA's Table 3 calls macro F1.
        return metrics | {"harmonic_f1": harmonic_mean(metrics["macro_precision"], metrics["macro_recall"])}


def _is_csv(path: Path) -> bool:
    return path.name.lower().endswith((".csv", ".csv.gz"))


def _verdict(written: str) -> str:
    return " ".join(written.lower().replace("_", " ").split()).rstrip(".")


def _clean(text: str) -> str:
    return " ".join(re.sub(r"</?p>", " ", unescape(text)).split())


def _csv_claims(path: Path) -> list[_CsvClaim]:
    """A row is one snippet. The fact-checker's own article and the stance are never read."""
    claims: dict[tuple[str, str], _CsvClaim] = {}
    snippets: Counter[str] = Counter()
    for position, (place, row) in enumerate(read_rows(path)):
        with located(place):
            if len(row) < _COLUMNS or any(row[_COLUMNS:]):
                raise FactkitError(f"expected {_COLUMNS} columns between commas, found {len(row)}")
            if position == 0 and not _SENTENCE.search(row[_SNIPPET]):
                continue  # The header.
            url, text = row[_URL], _clean(claim_of({"claim": row[_CLAIM]}))
            claim = claims.setdefault((url, text), _CsvClaim(row[_ID], text, _verdict(row[_VERDICT])))
            claim.pages.append(page := f"{url}_{snippets[url]}")
            snippets[url] += 1
            sentences = _SENTENCE.findall(row[_SNIPPET])
            if row[_SNIPPET].strip() and not sentences:
                raise FactkitError("the snippet is not of the form 0_{...} 1_{...}")
            claim.sentences += [
                Evidence(_clean(line), id=f"{page}:{n}") for n, line in sentences if _clean(line)
            ]
            if gold := [f"{page}:{n}" for n in row[_GOLD].strip().split("_")[1:] if n.isdecimal()]:
                claim.gold.append(tuple(gold))
    return list(claims.values())
