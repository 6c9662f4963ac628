"""Stand-ins for a model, whose verdicts a test can foresee."""

import re

import factkit
from factkit import NOT_ENOUGH_INFO, REFUTES, SUPPORTS, Case, Decision, Evidence, Hit, Reading
from factkit.data import cite

VIEWS = {
    "yes": (0.96, 0.01, 0.03),
    "maybe": (0.6, 0.1, 0.3),
    "no": (0.01, 0.96, 0.03),
    "half half": (0.9, 0.0, 0.1),
}


class TextJudge(factkit.Judge):
    """Reads the verdict off the text. Sentences titled "same" contradict each other."""

    def __init__(self, index=None):
        self.index, self.asked = index, []

    def read(self, queries):
        self.asked += queries
        return [Reading(dict(zip(factkit.VERDICTS, self._view(query), strict=True)), []) for query in queries]

    def _view(self, query):
        text = " ".join(item.text.removesuffix(".") for item in query.evidence)
        if query.claim != "claim":
            text = "no" if "same" in query.claim else "other"
        return VIEWS.get(text, (0.1, 0.1, 0.8))

    def relevance(self, queries):
        return [
            [0.1 if item.document == "aside" and not item.title else 0.9 for item in q.evidence]
            for q in queries
        ]

    def neighbours(self, case, evidence, reach):
        return self.index.neighbours(evidence.id, reach) if self.index else ([], [])


def case_of(sentences, title="", claim="claim"):
    """Each sentence is its document, its text and its relevance."""
    hits = (
        Hit(Evidence(text, title, f"{file}:{i}"), score, score)
        for i, (file, text, score) in enumerate(sentences)
    )
    return Case(claim, tuple(hits))


def words(text):
    return set(re.findall(r"\w+", text.lower()))


@factkit.Decider.register("literal")
class LiteralDecider(factkit.Decider):
    """A sentence with all the claim's words supports it, unless it adds "not"."""

    def decide(self, cases, judge):
        return [self._decide(case) for case in cases]

    def _decide(self, case):
        hit = next((hit for hit in case.hits if words(case.claim) <= words(hit.evidence.passage)), None)
        label = NOT_ENOUGH_INFO
        if hit:
            label = REFUTES if "not" in words(hit.evidence.text) - words(case.claim) else SUPPORTS
        cited = [cite(item.evidence, item.relevance, label) for item in ([hit] if hit else case.hits[:1])]
        return Decision(dict.fromkeys(factkit.VERDICTS, 0.05) | {label: 0.9}, cited)


def literal_pipeline(folder, backbone):
    """A pipeline that needs no ranker and whose model is never asked."""
    file = folder / "literal.jsonnet"
    file.write_text(
        f"{{model: '{backbone}', decider: 'literal', data: {{retriever: 'bm25'}}, claim_words: 30}}"
    )
    return str(file)
