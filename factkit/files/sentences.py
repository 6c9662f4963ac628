"""Finding sentences: a stop ends one, unless it belongs to an abbreviation, a label or a quotation."""

import re
from collections.abc import Iterator

from factkit.data import nfc

MAX_SENTENCE_CHARACTERS = 1000
_WORD_TAIL = 40  # Only the end of a word matters here.

_UNSPACED_STOPS = "。！？"
_WORD = re.compile(rf"\S(?:(?<![{_UNSPACED_STOPS}])\S){{0,{MAX_SENTENCE_CHARACTERS - 3}}}[」』）]?")
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n|\r[^\S\r]*\r")
_ENDING = re.compile(r"(?P<stop>[.!?…؟۔।。！？])(?P<closers>(?:[\"'’”»)\]*_」』）]|\[\^?\d+\]|</\w+>)*)$")
_OPENERS = "\"'‘“«([*_"
_LABEL = re.compile(
    r"(?:(?:section|article|chapter|clause|part|step|rule|item|figure|table|appendix|§) ?)?"
    r"\(?(?:\d{1,3}(?:\.\d+)*|[ivx]+|[a-z])\)?\.",
    re.IGNORECASE,
)
_NEVER_LAST = re.compile(
    r"e\.g|i\.e|cf|vs?|viz|approx|incl|excl|esp|mrs?|dr|prof|messrs|mt|st|capt|lt|sgt|hon"
    r"|(?-i:Ms|Gen|Gov|Sen|Rep|Rev|Col)",
    re.IGNORECASE,
)
_ABBREVIATION = re.compile(
    r"(?:[a-z]{1,2}\.)+[a-z]|[a-z]|nos?|figs?|secs?|sect|art|eqs?|pp|vols?|ch|chap|para|ref|tab|max|min|ca|al"
    r"|etc|ext|tel|est|dept|govt|inc|ltd|corp|co|jr|sr|ave|rd|blvd|hrs?|mins|oz|lbs?|ft|sq|resp|misc|avg|ed"
    r"|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|mon|tues?|wed|thur?s?|fri|sat|sun"
    r"|bros|adm|(?-i:Ala|Ariz|Ark|Calif|Colo|Conn|Del|Fla|Ga|Ill|Ind|Kan|Ky|La|Mass|Md|Mich|Minn|Miss|Mo"
    r"|Mont|Neb|Nev|Okla|Ore|Pa|Tenn|Va|Wash|Wis)",
    re.IGNORECASE,
)
_FUNCTION_WORD = re.compile(
    r"A|An|The|This|That|These|Those|I|You|He|She|It|We|They|My|Your|His|Her|Its|Our|Their|There|Here|Who|What"
    r"|When|Where|Which|Why|How|All|Any|Both|Each|Every|Either|Neither|No|None|Not|Some|Such|Many|Most|Other"
    r"|Another|Several|One|Two|Three|And|But|Or|So|Yet|If|As|Although|Though|Because|Since|Unless|Until|While"
    r"|However|Also|Then|Thus|Therefore|Moreover|Meanwhile|Now|Once|Only|Even|About|After|Among|At|Before|By"
    r"|During|Except|For|From|In|Of|On|Over|To|Under|Upon|With|Within|Without|Is|Are|Was|Were|Do|Does|Did|Can"
    r"|Please|See|Nothing|Last"
)
_ENDS_IN_INITIAL = re.compile(r"[.(–-][A-Z]$")
_TIME_OF_DAY = re.compile(r"\d*[ap]\.m", re.IGNORECASE)
_AFTER_A_TIME = re.compile(r"\w+day\b|[A-Z]{2,4}\b|Eastern|Central|Mountain|Pacific")


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Where each sentence starts and ends. The spans hold all of `text` but white space, in order.

    A blank line ends a sentence and a single line break does not. A sentence longer than
    `MAX_SENTENCE_CHARACTERS` comes in pieces.
    """
    spans = []
    for paragraph in _paragraphs(text):
        words = [nfc(word[0]) for word in paragraph]
        for first, after in _sentences(words):
            spans += [(paragraph[a].start(), paragraph[b - 1].end()) for a, b in _pieces(words, first, after)]
    return spans


def _paragraphs(text: str) -> Iterator[list[re.Match[str]]]:
    start = 0
    for end in [*(blank.start() for blank in _BLANK_LINE.finditer(text)), len(text)]:
        if words := list(_WORD.finditer(text, start, end)):
            yield words
        start = end


def _sentences(words: list[str]) -> Iterator[tuple[int, int]]:
    tails = [word[-_WORD_TAIL:] for word in words]
    endings = {i: ending for i, tail in enumerate(tails[:-1]) if (ending := _ENDING.search(tail))}
    first = 0
    for i, ending in endings.items():
        if not _is_label(words, first, i) and _is_boundary(ending, words[i + 1]):
            yield first, i + 1
            first = i + 1
    yield first, len(words)


def _is_label(words: list[str], first: int, last: int) -> bool:
    """A list number or "Section 3." belongs to the sentence that follows it."""
    if last - first <= 1 and _LABEL.fullmatch(" ".join(words[first : last + 1]).strip("*_")):
        return True
    return last > first and words[last] == "1." and words[last - 1].endswith(":")


def _is_boundary(ending: re.Match[str], following: str) -> bool:
    word = ending.string[: ending.start()].rpartition("—")[2].lstrip(_OPENERS)
    opening = following.lstrip(_OPENERS)
    if ending["stop"] in _UNSPACED_STOPS:
        return True
    if ending["stop"] == "…" or word.endswith("."):
        return _opens_sentence(opening)
    if ending["stop"] != ".":
        return not opening[:1].islower()
    if not word:
        return opening[:1].isupper()  # Spaced dots: ". . ."
    if _NEVER_LAST.fullmatch(word.rpartition("/")[2]):
        return False
    if _TIME_OF_DAY.fullmatch(word):
        return opening[:1].isupper() and not _AFTER_A_TIME.match(opening)
    if _ABBREVIATION.fullmatch(word) or _ENDS_IN_INITIAL.search(word):
        is_capital = following[:1].isupper() and not re.match(r".\.?\d", following)
        is_word = word.isalpha() and word.islower() and len(word) > 1
        return (is_capital and is_word) or _opens_sentence(opening)
    return not (ending["closers"] and opening[:1].islower())


def _opens_sentence(word: str) -> bool:
    """A capitalised function word, such as "The" or "It", is no part of a name."""
    return bool(_FUNCTION_WORD.fullmatch(re.sub(r"(,|['’]\w+)$", "", word)))


def _pieces(words: list[str], first: int, after: int) -> Iterator[tuple[int, int]]:
    """Cut an overlong sentence after a semicolon if there is one, else a comma, else any word."""
    while first < after:
        end, length = first + 1, len(words[first])
        while end < after and (length := length + 1 + len(words[end])) <= MAX_SENTENCE_CHARACTERS:
            end += 1
        if end < after:
            cuts = range(end, first + (end - first) // 3, -1)
            end = next((cut for mark in ";," for cut in cuts if words[cut - 1].endswith(mark)), end)
        yield first, end
        first = end
