"""A verifier with no model, over a real index, and a live server for it."""

import socket
import threading
from contextlib import contextmanager

import factkit
from factkit.data import cite

MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>{{7*7}}[bold red]x[/]'
SECTIONS = {
    "returns": [
        ("Welcome", "Read this first."),
        *(("Refunds", f"Rule {number} comes before.") for number in range(3)),
        ("Refunds", "Refunds take 30 days."),
        ("Refunds", "Cash is never paid out."),
        ("Warranty", "Frames last ten years."),
    ],
    "delivery": [("Delivery", "The shop is open on Sundays.")],
    "shop": [("Hours", "The shop is closed on Sundays.")],
    "markup": [(f"title {MARKUP}", f"{word} {MARKUP}") for word in ("before", "quokka", "after")],
}
# What the fake says of a claim that holds the key: its label, and the stance of each sentence.
ANSWERS = {
    "Refunds": ("SUPPORTS", {"returns:4": "SUPPORTS"}),
    "Sundays": ("REFUTES", {"shop:0": "REFUTES", "delivery:0": "SUPPORTS"}),
    "quokka": ("SUPPORTS", {"markup:1": "SUPPORTS"}),
}


class SectionReader(factkit.Reader):
    task = factkit.Task()

    def read(self, path):
        return iter(())

    def read_corpus(self, path):
        for name, sentences in SECTIONS.items():
            source, start = f"{MARKUP}.md" if name == "markup" else f"docs/{name}.pdf", 0
            for number, (title, text) in enumerate(sentences):
                yield factkit.Evidence(text, title, f"{name}:{number}", source, start, start + len(text), 3)
                start += len(text) + 1


def make_index(folder):
    (folder / "handbook").touch()
    return factkit.build_index(folder / "handbook", folder / "index", SectionReader())


class FakeVerifier:
    """Clear `proceed` to hold a call inside `verify`, which sets `started`."""

    def __init__(self, index, run=None, model_name="fake-model"):
        self.index, self.run, self.model_name = index, run, model_name
        self.calls = []
        self.started, self.proceed = threading.Event(), threading.Event()
        self.proceed.set()

    def refresh(self):
        return False

    def verify(self, claims, split=False, min_confidence=0.0):
        self.calls.append((claims, split, min_confidence))
        self.started.set()
        assert self.proceed.wait(120)
        records = [{"claim": claim} if isinstance(claim, str) else claim for claim in claims]
        return [
            self._verdict(record.get("id", str(position)), record["claim"], min_confidence)
            for position, record in enumerate(records, 1)
        ]

    def _verdict(self, claim_id, claim, min_confidence):
        label, stances = next((ANSWERS[key] for key in ANSWERS if key in claim), ("NOT ENOUGH INFO", {}))
        abstained = min_confidence > 0.9
        return {
            "id": claim_id,
            "claim": claim,
            "label": "NOT ENOUGH INFO" if abstained else label,
            "probabilities": dict.fromkeys(factkit.VERDICTS, 0.05) | {label: 0.9},
            "evidence": [cite(self.index.sentence(key), 0.8, stance) for key, stance in stances.items()],
            "conflict": len(set(stances.values())) > 1,
            "abstained": abstained,
        }


@contextmanager
def serving(app):
    """The app's address on a free loopback port."""
    import uvicorn

    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join(120)
