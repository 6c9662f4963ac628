import json
import re
import subprocess
import sys
from pathlib import Path

import catalogue
import pytest

import factkit
from factkit import FactkitError, Retriever, registry

PLUGIN = """
from factkit import Retriever

@Retriever.register({name!r})
class Silent(Retriever):
    '''Finds nothing.'''
    def __init__(self, patience: int = 3): ...
    def retrieve(self, queries, index):
        return [[] for _ in queries]
"""


@pytest.fixture(autouse=True)
def own_registrations(monkeypatch):
    for name in registry.REGISTRIES["retriever"].owners():
        registry.REGISTRIES["retriever"].get(name)
    monkeypatch.setattr("catalogue.REGISTRY", dict(catalogue.REGISTRY))


@pytest.fixture
def install(tmp_path, monkeypatch):
    def write(package, name, source):
        (info := tmp_path / f"{package}-1.dist-info").mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[factkit.retrievers]\n{name} = {package}:Silent\n")
        (tmp_path / f"{package}.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path)
        registry._installed.cache_clear()

    yield write
    registry._installed.cache_clear()


def test_an_installed_plugin_is_listed_and_shown(install, cli):
    install("quiet", "silent", PLUGIN.format(name="silent"))
    listed = json.loads(cli("list", "retrievers", "--json").stdout)
    assert {"kind": "retriever", "name": "silent", "package": "quiet"} in listed
    shown = cli("show", "silent").stdout
    assert "from quiet" in shown and "Finds nothing." in shown and "patience: int = 3" in shown


def test_a_broken_plugin_is_named_and_blocks_nothing_else(install, cli):
    install("shaky", "wobble", "import no_such_library")
    with pytest.raises(FactkitError, match=r"package shaky.*no_such_library"):
        Retriever.create("wobble")
    with pytest.raises(FactkitError, match="did you mean 'bm25'"):
        Retriever.create("bm26")
    assert Retriever.create("bm25").top_k == 5
    assert "no_such_library" in cli("list", "retriever", "--check").stdout


def test_owners_are_named_when_the_backport_of_importlib_metadata_finds_them():
    """Dask imports it, and it then takes over the search for entry points."""
    backport = pytest.importorskip("importlib_metadata")
    point = backport.EntryPoint("wobble", "shaky:Wobble", "factkit.retrievers")
    assert registry._describe(point) == "package shaky (shaky:Wobble)"


def test_two_packages_with_one_name_are_both_named(install):
    install("rival", "bm25", PLUGIN.format(name="bm25"))
    with pytest.raises(FactkitError, match=r"(?=.*package rival)(?=.*package factkit)"):
        Retriever.create("bm25")
    assert Retriever.create("tfidf").top_k == 5


def test_include_loads_a_file_or_module_and_rejects_duplicates(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for module, name in (("first", "mine"), ("second", "mine"), ("third", "bm25")):
        Path(f"{module}.py").write_text(PLUGIN.format(name=name))
    assert cli("--include", "first.py", "check", "demo", "--set", "data.retriever=mine").exit_code == 0
    assert cli("show", "mine", "--include", "first.py").exit_code == 0
    assert "first.Silent and second.Silent" in cli("list", "--include", "second").stderr
    assert re.search(r"package factkit .* and third\.Silent", cli("list", "--include", "third.py").stderr)
    assert "cannot include" in cli("list", "--include", "absent.py").stderr


def test_a_component_must_implement_its_interface():
    with pytest.raises(FactkitError, match=r"subclass of factkit\.Retriever"):
        Retriever.register("plain")(dict)


def test_the_core_imports_no_plugin():
    sources = list(Path(factkit.__file__).parent.rglob("*.py"))
    assert sources and not [
        path for path in sources if re.search(r"(from|import) factkit_plugins", path.read_text())
    ]


def test_listing_imports_nothing_heavy():
    script = (
        "import sys; from factkit.cli import main; main(['list'], standalone_mode=False); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {"torch", "numpy", "pydantic", "factkit_plugins"} & set(loaded.split())
