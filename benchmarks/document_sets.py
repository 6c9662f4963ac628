"""Where the labelled sets are, and how each is checked. A relative folder is below $FACTKIT_DATA."""

import os
from dataclasses import dataclass
from pathlib import Path

import factkit
from factkit.files import read_records

_OWN = Path(__file__).resolve().parent / "claims"


@dataclass(frozen=True)
class LabelledSet:
    folder: str
    docs: str | None = "docs"
    reader: str = "jsonl"
    within: str | None = None

    def file(self, name):
        return Path(os.environ["FACTKIT_DATA"], self.folder, name)

    def records(self, split):
        return [record for _, record in read_records(self.file(f"{split}.jsonl"))]

    def opened(self, run, split):
        """A verifier of its documents, and the split's examples."""
        verifier = factkit.Verifier(self.docs and self.file(self.docs), model=run)
        return verifier, verifier.labelled(self.file(f"{split}.jsonl"), self.reader, self.within)[1]

    def as_answers(self, split):
        """Each claim as an answer of one sentence, whose context is its own file."""
        return [
            as_answer(record, (self.file(self.docs) / record["file"]).read_text(encoding="utf-8"))
            for record in self.records(split)
        ]


def as_answer(record, context):
    kind = "conflict" if record["label"] == factkit.REFUTES else "baseless"
    spans = (
        []
        if record["label"] == factkit.SUPPORTS
        else [{"start": 0, "end": len(record["claim"]), "kind": kind}]
    )
    label = "unsupported" if spans else "supported"
    return {"id": record["id"], "answer": record["claim"], "context": context, "label": label, "spans": spans}


DOCUMENTS = {
    "covid": LabelledSet("documents/covid"),
    "fm2": LabelledSet("documents/fm2"),
    "tables": LabelledSet("documents/tables", within="file"),
    "contracts": LabelledSet("documents/contracts", within="file"),
}
CLAIMS = DOCUMENTS | {
    "fever": LabelledSet("fever", "wiki-pages", "fever"),
    "everyday": LabelledSet(str(_OWN / "everyday"), within="file"),
}
MIXED = LabelledSet(str(_OWN / "mixed"), "../everyday/docs", within="file")
ANSWERS = LabelledSet("answers", None, "answers")
