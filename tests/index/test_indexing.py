import os
import sys

import pytest
from support import wiki_page, write_jsonl

import factkit
from factkit import FactkitError, Index, build_index
from factkit.index.building import open_corpus
from factkit_plugins.readers.jsonl import JsonlReader


class Watched(JsonlReader):
    """Notes the files that it reads, and is interrupted after the first sentence of `stop_in`."""

    def __init__(self, stop_in=None):
        super().__init__()
        self.stop_in = stop_in
        self.names = []

    def read_corpus(self, path):
        self.names.append(path.name)
        for evidence in super().read_corpus(path):
            yield evidence
            if path.name == self.stop_in:
                raise KeyboardInterrupt


@pytest.fixture
def docs(tmp_path):
    folder = tmp_path / "docs"
    (folder / "more").mkdir(parents=True)
    (folder / "a.txt").write_text("Refunds take 30 days.")
    (folder / "more" / "b.md").write_text("Shipping is free. Returns are not.")
    return folder


def texts(index):
    return sorted(evidence.text for evidence in index.sentences())


def test_only_changed_files_are_read_again(docs, tmp_path):
    build_index(docs, tmp_path / "index", Watched())
    build_index(docs, tmp_path / "index", unchanged := Watched())
    assert unchanged.names == []

    (docs / "a.txt").write_text("Refunds take 7 days.")
    (docs / "LICENSE").write_text("Copying is allowed.")
    index = build_index(docs, tmp_path / "index", reader := Watched())
    assert sorted(reader.names) == ["LICENSE", "a.txt"]
    assert texts(index) == [
        "Copying is allowed.",
        "Refunds take 7 days.",
        "Returns are not.",
        "Shipping is free.",
    ]
    assert index.summary == {"name": "docs", "documents": 3, "sentences": 4}


def test_a_removed_file_leaves_the_index(docs):
    before = open_corpus(docs).fingerprint
    (docs / "more" / "b.md").unlink()
    index = open_corpus(docs)
    assert texts(index) == ["Refunds take 30 days."]
    assert index.fingerprint != before


def test_a_hit_keeps_its_place_in_the_file(docs):
    found = open_corpus(docs).search("returns", 1)[0].evidence
    assert (found.source, found.start, found.end) == (str(docs / "more" / "b.md"), 18, 34)


def test_unreadable_files_are_named_and_the_rest_go_on(docs, tmp_path, caplog):
    (docs / "broken.pdf").write_bytes(b"%PDF-1.4 and no more")
    (docs / "half.jsonl").write_text('{"text": "Half is read."}\n{"text": \n')
    index = build_index(docs, tmp_path / "index")
    assert texts(index) == ["Refunds take 30 days.", "Returns are not.", "Shipping is free."]
    assert "broken.pdf" in caplog.text
    assert "half.jsonl, line 2" in caplog.text

    (docs / "half.jsonl").write_text('{"text": "All is read."}\n')
    assert "All is read." in texts(build_index(docs, tmp_path / "index"))
    with pytest.raises(FactkitError, match=r"broken\.pdf"):
        build_index(docs, tmp_path / "strict", skip_unreadable=False)


def test_a_file_that_became_unreadable_is_no_longer_cited(docs, tmp_path):
    build_index(docs, tmp_path / "index")
    (docs / "a.txt").write_bytes(b"Refunds take 30 days in the caf\xe9.")
    assert texts(build_index(docs, tmp_path / "index")) == ["Returns are not.", "Shipping is free."]


def test_an_interrupted_build_is_not_whole_and_recovers(docs, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        build_index(docs, tmp_path / "index", Watched(stop_in="b.md"))
    with pytest.raises(FactkitError, match="unfinished"):
        Index(tmp_path / "index")
    index = build_index(docs, tmp_path / "index", Watched())
    assert texts(index) == ["Refunds take 30 days.", "Returns are not.", "Shipping is free."]


def test_an_interrupted_update_changes_nothing(docs, tmp_path):
    before = build_index(docs, tmp_path / "index", Watched())
    (docs / "more" / "b.md").write_text("Shipping costs 5 euros. Returns are free.")
    with pytest.raises(KeyboardInterrupt):
        build_index(docs, tmp_path / "index", Watched(stop_in="b.md"))
    assert texts(Index(tmp_path / "index")) == texts(before)
    index = build_index(docs, tmp_path / "index", Watched())
    assert texts(index) == ["Refunds take 30 days.", "Returns are free.", "Shipping costs 5 euros."]


def test_ties_at_the_limit_go_by_position_in_the_corpus(tmp_path):
    pages = [wiki_page(name, "The lamp is red.") for name in ("Zeta", "Eta", "Beta", "Delta")]
    index = build_index(write_jsonl(tmp_path / "wiki.jsonl", pages), tmp_path / "index")
    assert [hit.evidence.title for hit in index.search("lamp", 2)] == ["Beta", "Delta"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_file_name_that_is_not_text_is_named(docs):
    (docs / os.fsdecode(b"caf\xe9.txt")).write_text("Coffee is free.")
    with pytest.raises(FactkitError, match=r"caf.*rename it"):
        open_corpus(docs)


def test_a_folder_that_is_no_index_is_refused_and_untouched(docs):
    before = sorted(docs.rglob("*"))
    with pytest.raises(FactkitError, match="exists and is not an index"):
        build_index(docs / "a.txt", docs)
    assert sorted(docs.rglob("*")) == before


def test_an_index_among_its_documents_is_not_indexed(docs):
    first = texts(build_index(docs, docs / "index"))
    assert texts(build_index(docs, docs / "index")) == first


def test_a_source_with_no_files_leaves_the_index_as_it_was(tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "a.txt").write_text("The lamp is red.")
    factkit.build_index(tmp_path / "a.txt", tmp_path / "index")
    with pytest.raises(FactkitError, match="no sentences"):
        factkit.build_index(tmp_path / "empty", tmp_path / "index")
    assert len(factkit.Index(tmp_path / "index").sentences()) == 1


def test_linked_folders_are_read_once(tmp_path):
    for name in ("docs", "other"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.txt").write_text(f"This is in {name}.")
    (tmp_path / "docs/linked").symlink_to(tmp_path / "other")
    (tmp_path / "other/loop").symlink_to(tmp_path / "docs")
    assert factkit.build_index(tmp_path / "docs", tmp_path / "index").summary["sentences"] == 2


def test_a_damaged_index_is_not_updated(tmp_path):
    (file := tmp_path / "a.txt").write_text("The lamp is red.")
    factkit.build_index(file, tmp_path / "index")
    (tmp_path / "index/meta.json").unlink()
    file.write_text("The lamp is old and blue.")
    with pytest.raises(FactkitError, match="damaged"):
        factkit.build_index(file, tmp_path / "index")
