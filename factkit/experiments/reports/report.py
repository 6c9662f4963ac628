"""From run folders to one page that loads nothing and runs no script."""

import logging
import os
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path

from factkit.display import wording
from factkit.display.pages import html_templates
from factkit.errors import FactkitError, require_extra
from factkit.experiments.reports import analysis, comparison, display, mistakes, ranking
from factkit.experiments.reports.runs import Variant, find_runs
from factkit.files import replacing

log = logging.getLogger(__name__)
_TEMPLATES = html_templates("results")


def report(runs: Iterable[str | Path] | str | Path, output: str | Path = "report.html") -> Path:
    """Write a page about these run folders or sweeps' folders, and return its path."""
    require_extra("report", "matplotlib")
    page = Path(output).expanduser()
    if not page.parent.is_dir():
        raise FactkitError(f"cannot write {page}: the folder {page.parent} does not exist")
    if page.is_dir() or (page.exists() and page.suffix.lower() not in (".html", ".htm")):
        raise FactkitError(f"{page} exists and is not an HTML page; choose another file with -o")
    paths = [runs] if isinstance(runs, str | os.PathLike) else runs
    variants, unfinished = find_runs([Path(path).expanduser() for path in paths])
    if unfinished:
        log.warning("Left out, because unfinished: %s", ", ".join(unfinished))
    html = _render(variants, unfinished)
    with replacing(page) as partial:
        partial.write_text(html, encoding="utf-8")
    return page


def _render(variants: list[Variant], unfinished: list[str]) -> str:
    from factkit.experiments.reports.figures import Figures

    folder = files("factkit.display") / "templates"
    sheets = (folder / "web" / "style.css", folder / "results" / "results.css")
    return _TEMPLATES.get_template("page.html").render(
        variants=variants,
        runs=[run for variant in variants for run in variant.runs],
        unfinished=unfinished,
        style="".join(sheet.read_text(encoding="utf-8") for sheet in sheets),
        figures=Figures(),
        analysis=analysis,
        comparison=comparison,
        display=display,
        mistakes=mistakes,
        ranking=ranking,
        wording=wording,
    )
