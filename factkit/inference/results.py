"""Predictions as a list that also becomes a DataFrame, and shows as a table in a notebook."""

from collections.abc import Iterable, Mapping
from html import escape
from typing import Any, TypeVar

from factkit.errors import require_extra
from factkit.files.rows import is_table

T = TypeVar("T", bound=Mapping[str, Any])
_ROWS_SHOWN = 20
_CHARACTERS_SHOWN = 300


class Results(list[T]):
    """What `predict` and `verify` give. `source` is their input, whose index the DataFrame then keeps."""

    def __init__(self, results: Iterable[T] = (), source: Any = None) -> None:
        super().__init__(results)
        self._index = getattr(source, "index", None) if is_table(source) else None

    def to_pandas(self) -> Any:
        """A row for each result, a column for each label's probability, and the first sentence cited."""
        require_extra("tables", "pandas")
        import pandas

        index = self._index if self._index is not None and len(self._index) == len(self) else None
        return pandas.DataFrame(list(map(_row, self)), index=index)

    def _repr_html_(self) -> str:
        rows = list(map(_row, self[:_ROWS_SHOWN]))
        columns = [
            key
            for key in ("id", "claim", "label", "confidence", "support", "cited")
            if key in (rows or [{}])[0]
        ]
        lines = [_line("th", columns), *(_line("td", [row.get(key) for key in columns]) for row in rows)]
        rest = f"<p>{len(rows)} of {len(self)} results</p>" if len(self) > len(rows) else ""
        # The two classes keep a notebook from setting the text between two prices as mathematics.
        return f'<table class="tex2jax_ignore mathjax_ignore">{"".join(lines)}</table>{rest}'


def _row(result: Mapping[str, Any]) -> dict[str, Any]:
    row = {key: result[key] for key in ("id", "claim", "label") if key in result}
    if probabilities := result.get("probabilities"):
        row["confidence"] = probabilities[result["label"]]
        row |= {f"p({label})": probability for label, probability in probabilities.items()}
    if "evidence" in result:
        first = (result["evidence"] or [{}])[0]
        row |= {"cited": first.get("text"), "cited_id": first.get("id")}
    return row | {key: value for key, value in result.items() if key != "probabilities"}


def _line(tag: str, cells: Iterable[Any]) -> str:
    texts = (f"{cell:.2f}" if isinstance(cell, float) else str(cell or "") for cell in cells)
    shown = (text if len(text) <= _CHARACTERS_SHOWN else f"{text[:_CHARACTERS_SHOWN]}…" for text in texts)
    return (
        "<tr>"
        + "".join(f'<{tag} style="text-align: left">{escape(text)}</{tag}>' for text in shown)
        + "</tr>"
    )
