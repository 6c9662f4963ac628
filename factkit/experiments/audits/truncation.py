"""How much evidence the model never reads."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from factkit.config.model import ModelConfig
from factkit.data import Example, Row, Task
from factkit.errors import FactkitError
from factkit.experiments.audits.judging import MIN_EFFECT, Section
from factkit.interfaces.encoder import Encoder
from factkit.metrics import covers_gold
from factkit.modeling.model import rows_of
from factkit.progress import batched

log = logging.getLogger(__name__)
_ROWS_TO_FIT = 4  # Some encoders embed all that they are fitted on.
_ROWS_AT_ONCE = 256


def check_truncation(splits: Mapping[str, list[Example]], model: ModelConfig, task: Task) -> Section:
    rows = {
        name: [
            row
            for example in examples
            for row in rows_of(example.query, task, model.join_evidence, model.max_evidence)
        ]
        for name, examples in splits.items()
    }
    can_tell = _fit(model.encoder, rows["train"][:_ROWS_TO_FIT])
    section = Section()
    for name, examples in splits.items():
        figures = section.figures[name] = _dropped(examples, model.max_evidence) | {
            "nodes": sum(len(row.evidence) for row in rows[name]),
            "nodes_cut": _cut_nodes(model.encoder, rows[name]) if can_tell else None,
        }
        # Where gold is known, dropping the other sentences costs nothing.
        if figures["with_gold"]:
            if (share := figures["gold_lost"] / figures["with_gold"]) >= MIN_EFFECT:
                section.findings.append(
                    f"In {name}, model.max_evidence drops the gold evidence of {share:.0%} of the claims "
                    "that had it."
                )
        elif (share := figures["sentences_dropped"] / max(figures["sentences"], 1)) >= MIN_EFFECT:
            section.findings.append(f"In {name}, model.max_evidence drops {share:.0%} of the sentences.")
        if (share := (figures["nodes_cut"] or 0) / figures["nodes"]) >= MIN_EFFECT:
            section.findings.append(f"In {name}, the encoder cuts {share:.0%} of its inputs short.")
    return section


def _fit(encoder: Encoder, rows: Sequence[Row]) -> bool:
    """Whether the encoder is ready to say what it cuts. The rest of the audit needs no model."""
    if type(encoder).truncated is Encoder.truncated:
        return False
    try:
        encoder.fit(rows)
    except FactkitError as error:
        log.warning("What the encoder cuts is not measured: %s", error)
        return False
    return True


def _cut_nodes(encoder: Encoder, rows: Sequence[Row]) -> int | None:
    cut = 0
    for batch in batched(rows, _ROWS_AT_ONCE):
        if (flags := encoder.truncated(batch)) is None:
            return None
        cut += int(sum(flags))
    return cut


def _dropped(examples: Sequence[Example], limit: int | None) -> dict[str, Any]:
    ids = [[item.id for item in example.evidence or ()] for example in examples]
    settled = [
        (example, found) for example, found in zip(examples, ids, strict=True) if covers_gold(example, found)
    ]
    return {
        "sentences": sum(map(len, ids)),
        "sentences_dropped": sum(len(found) - len(found[:limit]) for found in ids),
        "with_gold": len(settled),
        "gold_lost": sum(not covers_gold(example, found[:limit]) for example, found in settled),
    }
