"""Import paths of earlier releases. Each gives the very module that took its place."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    "factkit.audits": "factkit.experiments.audits",
    "factkit.cache": "factkit.files.cache",
    "factkit.coherence": "factkit.modeling.coherence",
    "factkit.config.options": "factkit.options",
    "factkit.devices": "factkit.modeling.devices",
    "factkit.disk": "factkit.files.disk",
    "factkit.downloads": "factkit.files.downloads",
    "factkit.index_folder": "factkit.index.folder",
    "factkit.indexing": "factkit.index.building",
    "factkit.json_text": "factkit.files.json_text",
    "factkit.masking": "factkit.modeling.masking",
    "factkit.model": "factkit.modeling.model",
    "factkit.native": "factkit.files.native",
    "factkit.pages": "factkit.display.pages",
    "factkit.prediction": "factkit.modeling.prediction",
    "factkit.reports": "factkit.experiments.reports",
    "factkit.retrieval": "factkit.inference.retrieval",
    "factkit.run": "factkit.inference.run",
    "factkit.run_folder": "factkit.inference.run_folder",
    "factkit.scaffold": "factkit.cli.scaffold",
    "factkit.sentences": "factkit.files.sentences",
    "factkit.splits": "factkit.inference.splits",
    "factkit.sweeps": "factkit.experiments.sweeps",
    "factkit.tables": "factkit.files.tables",
    "factkit.terminal": "factkit.display.terminal",
    "factkit.verification": "factkit.inference",
    "factkit.verification.api": "factkit.server.api",
    "factkit.verification.claims": "factkit.files.claims",
    "factkit.verification.intake": "factkit.server.intake",
    "factkit.verification.report": "factkit.display.verdict_page",
    "factkit.verification.server": "factkit.server.app",
    "factkit.verification.terminal": "factkit.display.verdict_lines",
    "factkit.verification.verifier": "factkit.inference.verifier",
    "factkit.verification.wording": "factkit.display.wording",
}


def new_name(name: str) -> str | None:
    """Where a module is now, if it or its package has moved."""
    package, _, module = name.rpartition(".")
    return MOVED.get(name) or (f"{MOVED[package]}.{module}" if package in MOVED else None)


class _Aliases(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if new_name(name) else None

    def exec_module(self, module: ModuleType) -> None:
        # An import gives whatever it then finds in sys.modules.
        sys.modules[module.__name__] = import_module(str(new_name(module.__name__)))


def keep_old_paths() -> None:
    # First in line, or Python would load a moved package's modules a second time under their old names.
    sys.meta_path.insert(0, _Aliases())
