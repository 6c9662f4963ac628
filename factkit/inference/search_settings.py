"""How a pipeline or a run reads and searches documents, without loading its model."""

from pathlib import Path

from factkit.config.pipeline import PipelineData, find_pipeline, pipeline_part, read_pipeline
from factkit.errors import FactkitError
from factkit.files import read_json
from factkit.interfaces.parser import Parser
from factkit.interfaces.retriever import Retriever
from factkit.options import build


def search_parts(name: str) -> tuple[list[Parser], Retriever]:
    if file := find_pipeline(name):
        config = read_pipeline(file)
    elif Path(name, "run.json").is_file():
        config = read_json(Path(name, "config.json"))
    else:
        raise FactkitError(f"{name} is neither a pipeline nor a run, so it has no parsers or retriever")
    data = build(PipelineData, pipeline_part(config)["data"] | {"reader": "jsonl", "corpus": None}, "data")
    return data.parsers, data.retriever or Retriever.create("bm25")
