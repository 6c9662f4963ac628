"""From run folders to one page that loads nothing and runs no script."""

import logging
import os
import re
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path

from factkit.display import wording
from factkit.display.pages import html_templates
from factkit.errors import FactkitError, require_extra
from factkit.experiments.reports import analysis, comparison, display, mistakes, ranking
from factkit.experiments.reports.runs import Variant, find_runs
from factkit.experiments.reports.sweep_tables import SweepTable, tables_in
from factkit.files import replacing
from factkit.inference.run_folder import RunFolder

log = logging.getLogger(__name__)
_TEMPLATES = html_templates("results")


def report(runs: Iterable[str | Path] | str | Path, output: str | Path = "report.html") -> Path:
    """Write a page about these run folders or sweeps' folders, and return its path.

    With the default name, it replaces only an earlier page of results.
    """
    require_extra("report", "matplotlib")
    page = Path(output).expanduser()
    if not page.parent.is_dir():
        raise FactkitError(f"cannot write {page}: the folder {page.parent} does not exist")
    if page.is_dir() or (page.exists() and page.suffix.lower() not in (".html", ".htm")):
        raise FactkitError(f"{page} exists and is not an HTML page; choose another file with -o")
    if output == "report.html" and page.exists() and not _is_report(page):
        raise FactkitError(f"{page} exists and is no earlier report; name the page to write with -o")
    paths = [Path(path).expanduser() for path in ([runs] if isinstance(runs, str | os.PathLike) else runs)]
    variants, left_out = find_runs(paths)
    for reason, names in left_out.items():
        log.warning("Left out, because %s: %s", reason, ", ".join(names))
    folders = dict.fromkeys(path.resolve() for path in paths if not RunFolder(path).is_started)
    html = _render(variants, left_out, [table for folder in folders for table in tables_in(folder)])
    with replacing(page) as partial:
        partial.write_text(html, encoding="utf-8")
    return page


def _is_report(page: Path) -> bool:
    with page.open("rb") as stream:
        return bool(re.search("<title>Results of [^<]* · factkit</title>".encode(), stream.read(10_000)))


def _render(variants: list[Variant], left_out: dict[str, list[str]], sweeps: list[SweepTable]) -> str:
    from factkit.experiments.reports.figures import Figures

    folder = files("factkit.display") / "templates"
    sheets = (folder / "web" / "style.css", folder / "results" / "results.css")
    return _TEMPLATES.get_template("page.html").render(
        variants=variants,
        runs=[run for variant in variants for run in variant.runs],
        sweeps=sweeps,
        left_out=left_out,
        style="".join(sheet.read_text(encoding="utf-8") for sheet in sheets),
        figures=Figures(),
        analysis=analysis,
        comparison=comparison,
        display=display,
        mistakes=mistakes,
        ranking=ranking,
        wording=wording,
    )
