"""HESM's evidence sets (Subramanian and Lee 2020): a sentence, with those that it leads to."""

import re
from collections.abc import Sequence
from dataclasses import replace

from factkit.data import Evidence, nfc

_LARGEST_SET = 3


def with_linked(first: Evidence, others: Sequence[Evidence]) -> Evidence:
    """`first`, followed by a few of the `others` from pages that it links to or names."""
    linked = [item.passage for item in others if item.title != first.title and _leads_to(first, item)]
    return replace(first, text=" ".join([first.text, *linked][:_LARGEST_SET]))


def _leads_to(first: Evidence, second: Evidence) -> bool:
    if nfc(second.document) in map(nfc, first.links):
        return True
    name = re.sub(r" \(.*\)$", "", nfc(second.title))
    # "Up (film)" names itself, not "Up (album)".
    is_another = name and not nfc(first.title).startswith(name)
    return bool(is_another and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", nfc(first.text)))
