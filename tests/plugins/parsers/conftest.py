import pytest

from factkit_plugins.readers.jsonl import JsonlReader


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(JsonlReader(**options).read_corpus(tmp_path / name))

    return read
