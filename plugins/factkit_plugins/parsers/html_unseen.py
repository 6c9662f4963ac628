"""The parts of a web page that are no evidence: hidden, struck out, or the site's own furniture."""

import re

from selectolax.lexbor import LexborNode as Node

_UNSEEN_TAGS = {"title", "script", "style", "nav", "template", "noscript", "svg", "select", "iframe"}
_STRUCK_TAGS = {"del", "s", "strike"}
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|line-through", re.IGNORECASE)


def is_unseen(node: Node) -> bool:
    attributes = node.attributes
    return (
        node.tag in _UNSEEN_TAGS
        or node.tag in _STRUCK_TAGS
        or "hidden" in attributes
        or attributes.get("role") == "navigation"
        or bool(_HIDING_STYLE.search(attributes.get("style") or ""))
        or (node.tag == "a" and node.text(deep=False) in ("¶", "#"))
    )
