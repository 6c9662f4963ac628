from pathlib import Path

from factkit.data import Document, Evidence
from factkit.errors import FactkitError
from factkit.files import UTF8
from factkit.interfaces.parser import Parser
from factkit.testing.common import Spec, calling, circumstance, create, require, scratch_folder


def check_parser(parser: Parser | Spec, path: str | Path) -> None:
    """Check the endings, and on a small file: the units, their offsets, determinism and a damaged copy."""
    built: Parser = create(Parser, parser)
    path = Path(path)
    require(
        isinstance(built.suffixes, tuple)
        and any(suffix.startswith(".") for suffix in built.suffixes)
        and all(suffix == suffix.lower() for suffix in built.suffixes),
        f"suffixes must be a tuple of lower-case endings, such as ('.epub',); found {built.suffixes!r}",
    )
    require(path.name.lower().endswith(built.suffixes), f"{path.name} has none of its endings")
    with calling("fingerprint"):
        built.fingerprint()
    units, text = _parse(built, path)
    require(units, f"it found no text in {path}")
    require((units, text) == _parse(built, path), "two calls on the same file disagree")
    for number, unit in enumerate(units):
        with circumstance(f"unit {number}"):
            _check_unit(unit, text)
    ids = [unit.id for unit in units if unit.id]
    require(
        len(set(ids)) == len(ids), "two units have the same id; leave `id` empty, and factkit numbers them"
    )
    _check_damaged(built, path)


def _parse(parser: Parser, path: Path) -> tuple[list[Evidence], str]:
    with calling("parse"):
        document = parser.parse(path, UTF8)
    require(isinstance(document, Document), f"expected a Document, found {document!r:.60}")
    with calling("parse"):
        return list(document.units), document.text


def _check_unit(unit: Evidence, text: str) -> None:
    require(isinstance(unit, Evidence), f"expected Evidence, found {unit!r:.60}")
    require(
        isinstance(unit.text, str) and unit.text.strip(), f"its text must not be blank, found {unit.text!r}"
    )
    require(isinstance(unit.title, str), f"its title must be a string, found {unit.title!r}")
    require(not unit.id or unit.document, f"an id must be <document>:<number>, found {unit.id!r}")
    require((unit.start is None) == (unit.end is None), "give both `start` and `end`, or neither")
    if text and unit.start is not None and unit.end is not None:
        require(0 <= unit.start < unit.end <= len(text), f"{unit.start} to {unit.end} is not within `text`")
        # A unit may drop marks and gain headers, so only its words are looked for.
        words, place = unit.text.split(), text[unit.start : unit.end]
        require(
            any(word.strip(".,:;") in place for word in words) and place == place.strip(),
            f"its offsets point to {place!r:.60}, which is not where {unit.text!r:.60} stands",
        )


def _check_damaged(parser: Parser, path: Path) -> None:
    with scratch_folder() as folder:
        whole = path.read_bytes()
        (damaged := folder / path.name).write_bytes(whole[: len(whole) // 2] + b"\xff\x00")
        with calling("on a damaged file, which must give a FactkitError, parse"):
            try:
                list(parser.parse(damaged, UTF8).units)
                return
            except FactkitError as error:
                message = str(error)
    require(path.name in message, f"the error for a damaged file must name it; found {message!r:.80}")
