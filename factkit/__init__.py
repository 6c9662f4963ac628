"""Check claims against evidence.

The public names load on first use, so that `import factkit` does not import torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from factkit.audits.audit import audit as audit
    from factkit.config.schema import check as check
    from factkit.data import NOT_ENOUGH_INFO as NOT_ENOUGH_INFO
    from factkit.data import REFUTES as REFUTES
    from factkit.data import SUPPORTS as SUPPORTS
    from factkit.data import VERDICTS as VERDICTS
    from factkit.data import Evidence as Evidence
    from factkit.data import Example as Example
    from factkit.data import Hit as Hit
    from factkit.data import Prediction as Prediction
    from factkit.data import Query as Query
    from factkit.data import Row as Row
    from factkit.data import Task as Task
    from factkit.errors import FactkitError as FactkitError
    from factkit.index import Index as Index
    from factkit.indexing import build_index as build_index
    from factkit.interfaces.aggregator import Aggregation as Aggregation
    from factkit.interfaces.aggregator import Aggregator as Aggregator
    from factkit.interfaces.augmenter import Augmenter as Augmenter
    from factkit.interfaces.encoder import Encoder as Encoder
    from factkit.interfaces.encoder import Encoding as Encoding
    from factkit.interfaces.encoder import Tokens as Tokens
    from factkit.interfaces.reader import Reader as Reader
    from factkit.interfaces.retriever import Retriever as Retriever
    from factkit.interfaces.topic_encoder import TopicEncoder as TopicEncoder
    from factkit.registry import include as include
    from factkit.reports.report import report as report
    from factkit.run import Run as Run
    from factkit.run import load as load
    from factkit.sweeps.sweep import sweep as sweep
    from factkit.training.train import train as train
    from factkit.verification.verifier import Verifier as Verifier
    from factkit.verification.verifier import verify as verify

_EXPORTS = {
    "audits.audit": "audit",
    "config.schema": "check",
    "data": "NOT_ENOUGH_INFO REFUTES SUPPORTS VERDICTS Evidence Example Hit Prediction Query Row Task",
    "errors": "FactkitError",
    "index": "Index",
    "indexing": "build_index",
    "interfaces.aggregator": "Aggregation Aggregator",
    "interfaces.augmenter": "Augmenter",
    "interfaces.encoder": "Encoder Encoding Tokens",
    "interfaces.reader": "Reader",
    "interfaces.retriever": "Retriever",
    "interfaces.topic_encoder": "TopicEncoder",
    "registry": "include",
    "reports.report": "report",
    "run": "Run load",
    "sweeps.sweep": "sweep",
    "training.train": "train",
    "verification.verifier": "Verifier verify",
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names.split()}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("factkit")
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'factkit' has no attribute {name!r}")
    return getattr(import_module(f"factkit.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
