"""The file that `verify --html` writes."""

import json
import sys

import pytest
from bs4 import BeautifulSoup
from fake_review import write_documents
from support import write_jsonl

from factkit import FactkitError
from factkit.cli.page_file import require_own_place
from factkit.display import answer_lines, verdict_lines

ANSWER = {"answer": "The lamp is red.", "context": "The lamp is red."}


def data_of(page):
    return json.loads(BeautifulSoup(page.read_text(encoding="utf-8"), "html.parser").find(id="data").string)


@pytest.fixture
def verify(cli, literal, tmp_path):
    return lambda *arguments: cli("verify", "--model", literal, "--html", tmp_path / "out.html", *arguments)


@pytest.mark.parametrize("kind", ["claims", "answers"])
def test_the_whole_page_survives_a_closed_pipe(verify, tmp_path, monkeypatch, kind):
    def closed(*arguments):
        raise BrokenPipeError(32, "Broken pipe")

    monkeypatch.setattr(answer_lines, "print_answer", closed)
    monkeypatch.setattr(verdict_lines, "print_verdicts", closed)
    record = ANSWER if kind == "answers" else {"claim": "The lamp is red.", "evidence": "The lamp is red."}
    assert verify(f"--{kind}", write_jsonl(tmp_path / "in.jsonl", [record] * 3)).exit_code == 1
    data = data_of(tmp_path / "out.html")
    assert (len(data["items"]), data["notice"]) == (3, "")


def test_a_page_that_a_bad_line_cut_short_says_so(verify, tmp_path):
    assert verify("--answers", write_jsonl(tmp_path / "in.jsonl", [ANSWER, {"answer": "A."}])).exit_code == 2
    assert "in.jsonl, line 2: no 'context'" in data_of(tmp_path / "out.html")["notice"]


def test_the_page_names_skipped_files_and_shows_a_split_passage_as_itself(verify, tmp_path):
    docs = write_documents(tmp_path / "docs")
    verify("# Money\n\nRefunds take 30 days.", "The shop is open.", "--split", "--docs", docs)
    data = data_of(tmp_path / "out.html")
    damaged, photo = data["documents"]["skipped"]["listed"]
    assert (damaged["path"], photo["path"]) == (str(docs / "damaged.pdf"), str(docs / "photo.png"))
    assert "PDF" in damaged["reason"] and "type" in photo["reason"]
    assert [item["kind"] for item in data["items"]] == ["passage", "claim"]
    assert [node["tag"] for node in data["items"][0]["body"]] == ["h1", "p"]


def test_an_input_is_known_behind_a_link_and_on_standard_input(tmp_path, monkeypatch):
    (page := tmp_path / "policy.html").write_text("<p>Mine.")
    (docs := tmp_path / "docs").mkdir()
    require_own_place(page, [docs])
    with page.open() as stream, monkeypatch.context() as patch:
        patch.setattr(sys, "stdin", stream)
        with pytest.raises(FactkitError, match="one of the files to read"):
            require_own_place(page, [docs])
    (docs / "link.html").symlink_to(page)
    with pytest.raises(FactkitError, match="one of the files to read"):
        require_own_place(page, [docs])
