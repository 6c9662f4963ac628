"""Building, storing and searching an index of a corpus's sentences."""

from factkit.index.search import (
    Index,
    evidence_from_json,
    evidence_to_json,
    open_engine,
    terms,
    title_name,
    to_entry,
)

__all__ = [
    "Index",
    "evidence_from_json",
    "evidence_to_json",
    "open_engine",
    "terms",
    "title_name",
    "to_entry",
]
