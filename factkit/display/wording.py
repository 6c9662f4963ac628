"""How verdicts are put into words, the same in a terminal and on a page."""

from collections import Counter
from collections.abc import Sequence

from factkit.data import NOT_ENOUGH_INFO, VERDICTS, Citation, Verdict


def percent(probability: float) -> str:
    """Never 0% or 100%, which would claim a certainty that no model has."""
    shown = f"{probability:.0%}"
    return {"0%": "<1%", "100%": ">99%"}.get(shown, shown)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def stance(citation: Citation) -> str:
    label = citation["stance"]
    return "related" if label is None or label == NOT_ENOUGH_INFO else label.lower()


def place(citation: Citation) -> str:
    """Where to find the sentence: "manual.pdf, page 3, characters 120-164"."""
    parts = [citation.get("source", citation["id"])]
    if "page" in citation:
        parts.append(f"page {citation['page']}")
    if "start" in citation and "end" in citation:
        parts.append(f"characters {citation['start']}-{citation['end']}")
    return ", ".join(parts)


def warnings(verdict: Verdict) -> list[str]:
    found = []
    if verdict["conflict"]:
        found.append("Sources disagree: read both sides.")
    if verdict["abstained"]:
        found.append("Abstained: the model was less sure than the minimum confidence.")
    return found


def summary(verdicts: Sequence[Verdict]) -> str:
    """As in "3 claims: 2 supported, 1 refuted, 0 with not enough info (1 disputed)"."""
    skipped = sum(bool(verdict.get("skipped")) for verdict in verdicts)
    verdicts = [verdict for verdict in verdicts if not verdict.get("skipped")]
    counts = Counter(verdict["label"] for verdict in verdicts)
    outcomes = zip(VERDICTS, ("supported", "refuted", "with not enough info"), strict=True)
    flags = {
        "disputed": sum(verdict["conflict"] for verdict in verdicts),
        "abstained": sum(verdict["abstained"] for verdict in verdicts),
    }
    totals = ", ".join(f"{counts[label]} {outcome}" for label, outcome in outcomes)
    flagged = ", ".join(f"{count} {flag}" for flag, count in flags.items() if count)
    others = (f" ({flagged})" if flagged else "") + (f"; {skipped} skipped" if skipped else "")
    return f"{counted(len(verdicts), 'claim')}: {totals}{others}"
