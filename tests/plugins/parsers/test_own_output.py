import json

import pytest
from document_samples import pdf

from factkit import FactkitError

VERDICT = {
    "id": "1",
    "claim": "It rains.",
    "label": "REFUTES",
    "probabilities": {"REFUTES": 1},
    "evidence": [],
}
ANSWER = {"label": "supported", "support": 0.9, "sentences": [{"text": "It rains.", "label": "SUPPORTS"}]}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.html", "<!doctype html><title>Verdicts · factkit</title><p>It rains."),
        ("a.html", '<meta name="generator" content="factkit"><title>Renamed</title><p>It rains.'),
        ("a.pdf", pdf(["It rains."], title="Verdicts · factkit")),
        ("a.json", json.dumps([VERDICT], indent=2)),
        ("a.json", json.dumps({"results": [VERDICT]})),
        ("a.json", json.dumps([ANSWER])),
        ("a.jsonl", json.dumps(VERDICT | {"text": "It rains."})),
        ("a.txt", json.dumps([VERDICT], indent=2)),
        ("a.txt", "REFUTES  It rains.\n  supports 1%, refutes 99%\n"),
        ("a.csv", "id,claim,verdict\n1,It rains.,REFUTES\n"),
        ("a.csv", "claim,label,text\nIt rains.,REFUTES,It is dry.\n"),
    ],
    ids=lambda value: value if len(value) < 10 else "",
)
def test_factkits_own_output_is_refused(read, name, content):
    with pytest.raises(FactkitError, match=f"{name}: factkit's own output"):
        read(name, content)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.html", "<title>How we use factkit</title><p>It said SUPPORTS."),
        ("a.md", 'It prints `"label": "SUPPORTS"` with its "evidence".'),
        ("a.csv", "Claim,Verdict\nWater damage,Paid\n"),
    ],
)
def test_a_document_that_only_speaks_of_verdicts_is_read(read, name, content):
    assert len(read(name, content)) == 1
