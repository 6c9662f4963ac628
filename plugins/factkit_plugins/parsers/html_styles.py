"""Which elements a page's CSS hides or strikes out."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from factkit import FactkitError

MAX_STYLE_COMPARISONS = 20_000_000
_DECLARATION = re.compile(r"(?<![\w-])([a-z-]++)\s*:\s*([^;]*)")
_HIDING_VALUES = {
    "display": "none",
    "visibility": "hidden|collapse",
    "opacity": r"0*\.?0+(?![.\d])",
    "font-size": r"0+(?![.\d])",
    "color": "transparent",
    "text-decoration": ".*line-through",
    **dict.fromkeys(["left", "top", "text-indent"], r"-\d{4}"),
}


def hides(style: str) -> bool:
    """Whether CSS declarations hide text or strike it out."""
    return any(effects_of(style).values())


def effects_of(style: str) -> dict[str, bool]:
    """For each property that can hide text, whether it does."""
    declared = ((name.removesuffix("-line"), value) for name, value in _DECLARATION.findall(style.lower()))
    return {
        name: bool(re.match(_HIDING_VALUES[name], value))
        for name, value in declared
        if name in _HIDING_VALUES
    }


def sheet_styles(page: LexborHTMLParser) -> dict[int, dict[str, bool]]:
    """The effects of the page's own style sheets on each element, the most specific rule last."""
    sheets = [sheet for sheet in page.css("style") if _is_for_screen(sheet.attributes.get("media") or "")]
    rules = [
        (("!important" in body, selector.count("#"), len(re.findall(r"[.\[:]", selector))), selector, effects)
        for sheet in sheets
        for selectors, body in _rules(sheet.text())
        if (effects := effects_of(body))
        for selector in selectors.split(",")
    ]
    hiding = {name for _, _, effects in rules for name, hidden in effects.items() if hidden}
    if not hiding:
        return {}
    elements = page.css("*")
    names = {f".{name}" for node in elements for name in (node.attributes.get("class") or "").split()}
    names |= {f"#{node.id}" for node in elements}
    styles: dict[int, dict[str, bool]] = {}
    comparisons = 0
    for _, selector, effects in sorted(rules, key=lambda rule: rule[0]):
        needed = re.findall(r"[.#][\w-]+", re.split(r"[(\[\\]", selector)[0])
        if (
            hiding.isdisjoint(effects)
            or not names.issuperset(needed)
            or re.search("::|:before|:after", selector)
        ):
            continue
        try:
            matches = page.css(selector)
        except SelectolaxError:  # A browser passes over such a rule too.
            continue
        if (comparisons := comparisons + len(elements) + 20 * len(matches)) > MAX_STYLE_COMPARISONS:
            raise FactkitError("too many style rules for so many elements; split the page")
        for node in matches:
            styles.setdefault(node.mem_id, {}).update(effects)
    return styles


def _rules(sheet: str) -> Iterator[tuple[str, str]]:
    """The selectors and declarations that hold on a wide screen."""
    opened: list[str] = []
    skipped = 0
    sheet = re.sub(r"/\*.*?(?:\*/|\Z)|<!--|-->|\ufdd0[\d-]+\ufdd1", "", sheet, flags=re.DOTALL)
    pieces = re.split(r"([{}])", sheet)
    for text, brace in zip(pieces[::2], pieces[1::2], strict=False):
        if brace == "{":
            opened.append(text.rpartition(";")[2].strip())
            skipped += _is_other_medium(opened[-1])
        elif opened:
            skipped -= _is_other_medium(selectors := opened.pop())
            if not skipped and not selectors.startswith("@"):
                yield selectors, text


def _is_other_medium(rule: str) -> bool:
    return rule.startswith("@") and not (rule.startswith(("@media", "@layer")) and _is_for_screen(rule))


def _is_for_screen(media: str) -> bool:
    return "max-width" not in media and ("screen" in media or not re.search("print|speech|prefers", media))
