"""A real verifier whose verdicts a test can foresee and hold up, over a small handbook."""

import threading
from dataclasses import replace

from fake_deciding import LiteralDecider, words

import factkit
from factkit.data import cite

MARKUP = '</script><img src=x onerror="window.ran=1"><!--<script>{{7*7}}'
DOCUMENTS = {
    "returns.md": """# Returns

## Refunds

Refunds take **30 days**. The money goes back to the [card](https://example.com).
Refunds are not paid in cash.

- Helmets are not returnable.
- Gift cards last a year.

## Warranty

| Part | Warranty |
|---|---|
| Frame | 10 years |
| Battery | 18 months |
""",
    "hours.txt": "The shop is open on Sundays.\n",
    "notice.txt": "The shop is not open on Sundays.\n",
    "<b>.txt": f"The quokka says {MARKUP} twice.\n",
    "damaged.pdf": "This is no PDF.",
    "photo.png": "",
}


@factkit.Decider.register("foreseeable")
class ForeseeableDecider(LiteralDecider):
    """As `literal`, and it finds disputes. A claim with the word "slowly" waits until `proceed` is set."""

    def __init__(self) -> None:
        self.claims = []
        self.proceed = threading.Event()

    def _decide(self, case):
        self.claims.append(case.claim)
        assert "slowly" not in case.claim or self.proceed.wait(120)
        hits = [hit for hit in case.hits if words(case.claim) <= words(hit.evidence.passage)]
        sides = {"REFUTES" if "not" in words(hit.evidence.text) else "SUPPORTS": hit for hit in hits}
        if len(sides) < 2:
            return super()._decide(case)
        evidence = [cite(hit.evidence, None, label) for label, hit in sorted(sides.items())]
        decision = super()._decide(replace(case, hits=(sides["SUPPORTS"],)))
        return replace(decision, evidence=evidence, conflict=True)


def write_documents(folder):
    folder.mkdir()
    for name, text in DOCUMENTS.items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def make_verifier(pipeline, docs=None, **options):
    return factkit.Verifier(docs, model=pipeline, decider="foreseeable", device="cpu", **options)
