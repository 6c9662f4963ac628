"""Where the labelled sets are, and how each is checked. A relative folder is below $FACTKIT_DATA."""

import os
from dataclasses import dataclass
from pathlib import Path

import factkit
from factkit.files import read_records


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


DOCUMENTS = {
    "covid": LabelledSet("documents/covid"),
    "fm2": LabelledSet("documents/fm2"),
    "tables": LabelledSet("documents/tables", within="file"),
    "contracts": LabelledSet("documents/contracts", within="file"),
}
CLAIMS = DOCUMENTS | {
    "fever": LabelledSet("fever", "wiki-pages", "fever"),
    "everyday": LabelledSet(str(Path(__file__).resolve().parent / "claims/everyday"), within="file"),
}
ANSWERS = LabelledSet("answers", None, "answers")
