"""An index follows everything that shaped it."""

import logging
import struct

import pytest

import factkit
from factkit import Document, Evidence, FactkitError, Parser
from factkit.index import folder, sources


@Parser.register("shouting")
class Shouting(Parser):
    suffixes = (".shout",)

    def __init__(self, mark: str = "!") -> None:
        self.mark = mark

    def parse(self, path, encoding):
        return Document([Evidence(path.read_text().upper() + self.mark)])


@pytest.fixture
def docs(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/a.md").write_text("One. Two.")
    return tmp_path / "docs"


def test_a_change_to_the_cores_sentence_splitter_rebuilds_it(docs, tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    factkit.build_index(docs)
    caplog.clear()
    factkit.build_index(docs)
    assert "Indexed" not in caplog.text
    read_bytes = type(docs).read_bytes
    monkeypatch.setattr(
        type(docs), "read_bytes", lambda path: read_bytes(path) + b"#" * (path.name == "sentences.py")
    )
    monkeypatch.setattr(sources, "_core_digest", sources._core_digest.__wrapped__)
    factkit.build_index(docs)
    assert "Indexed 1 of 1" in caplog.text


def test_a_chosen_parser_and_its_options_rebuild_it(docs):
    (docs / "b.shout").write_text("three")
    for mark in "!?":
        index = factkit.build_index(docs, parsers=[Parser.create({"type": "shouting", "mark": mark})])
        assert [unit.text for unit in index.sentences()] == ["One.", "Two.", f"THREE{mark}"]


@pytest.mark.parametrize("skip_unreadable", [True, False])
def test_a_file_with_no_text_is_named_and_not_counted(docs, caplog, skip_unreadable):
    (docs / "blank.html").write_text("<script>let a</script>")
    index = factkit.build_index(docs, skip_unreadable=skip_unreadable)
    assert index.files == [str(docs / "a.md")] and "blank.html holds no text" in caplog.text


def test_the_cached_index_of_an_emptied_folder_goes(docs):
    cached = factkit.build_index(docs).folder
    (docs / "a.md").unlink()
    with pytest.raises(FactkitError, match="no sentences"):
        factkit.build_index(docs)
    assert not cached.exists()


def test_an_index_still_opens_if_tantivy_changes_its_footer(docs, monkeypatch, caplog):
    assert folder._knows_the_format()
    built = factkit.build_index(docs)
    monkeypatch.setattr(folder, "_SEGMENT_END", struct.Struct(">II"))
    assert len(factkit.Index(built.folder).sentences()) == 2 and "checksums go unread" in caplog.text
