"""What users and plugins depend on, one fact a line: public_api.txt as released, and what came since.

A line that is gone or changed breaks someone. After an addition, run: python tests/test_public_api.py
"""

import ast
import dataclasses
import importlib
import inspect
import json
import re
from pathlib import Path

import click
import pytest
from pydantic_core import to_jsonable_python

import factkit
from factkit.cli import main
from factkit.config.pipeline import PipelineConfig
from factkit.config.schema import Config
from factkit.moved import MOVED
from factkit.options import options_of, type_name
from factkit.registry import REGISTRIES

RELEASED = Path(__file__).with_name("public_api.txt")
ADDED = Path(__file__).with_name("public_api_added.txt")
PLUGIN_GUIDE = Path(__file__).parents[1] / "docs" / "plugins.md"
OLD_MODULES = "cache devices downloads masking native sentences tables"
MODULES = (
    f"{OLD_MODULES} answers data files files.hub files.rows index index.vectors metrics progress testing"
)


def signature(function):
    """From the source, since annotations print differently in each version of Python and its libraries."""
    source = inspect.getsource(function)
    [node] = ast.parse(f"if 1:\n{source}").body[0].body if source[0] == " " else ast.parse(source).body
    return f"({ast.unparse(node.args)})" + (f" -> {ast.unparse(node.returns)}" if node.returns else "")


def field_text(field):
    default = field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
    return field.name if default is dataclasses.MISSING else f"{field.name}={default!r}"


def class_lines(name, cls):
    yield f"{name}: class({', '.join(base.__name__ for base in cls.__bases__)})"
    members = {}
    for owner in reversed(cls.__mro__):
        if owner.__module__.startswith("factkit"):
            members |= dict.fromkeys(inspect.get_annotations(owner)) | vars(owner)
    if dataclasses.is_dataclass(cls):
        yield f"{name}({', '.join(map(field_text, dataclasses.fields(cls)))})"
        members = {key: members[key] for key in members.keys() - {"__init__", *cls.__dataclass_fields__}}
    for key, member in sorted(members.items()):
        if key == "__init__" or not key.startswith("_"):
            function = getattr(member, "__func__", member)
            abstract = " abstract" * getattr(member, "__isabstractmethod__", False)
            yield f"{name}.{key}{signature(function) if inspect.isfunction(function) else ''}{abstract}"


def object_lines(name, value):
    if inspect.isclass(value) and value.__module__.startswith("factkit"):
        yield from class_lines(name, value)
    elif inspect.isfunction(inspect.unwrap(value)):
        yield name + signature(inspect.unwrap(value))
    else:
        yield f"{name} = {value!r}" if isinstance(value, str | tuple) else name


def defined_names(module):
    """Its own public names, not those that it imports."""
    if hasattr(module, "__all__"):
        return module.__all__
    names = []
    for node in ast.parse(inspect.getsource(module)).body:
        targets = getattr(node, "targets", [getattr(node, "target", node)])
        names += [getattr(target, "name", None) or getattr(target, "id", "_") for target in targets]
    return sorted(name for name in names if not name.startswith("_") and name not in ("log", "T", "U"))


def python_lines():
    exported = [getattr(factkit, name) for name in factkit.__all__]
    for prefix in ("factkit", *(f"factkit.{name}" for name in MODULES.split())):
        for name in defined_names(module := importlib.import_module(prefix)):
            value, path = getattr(module, name), f"{prefix}.{name}"
            is_repeat = module is not factkit and any(value is other for other in exported)
            yield from [path] if is_repeat else object_lines(path, value)


def option_lines(prefix, cls):
    for name, option in options_of(cls).items():
        if dataclasses.is_dataclass(option.annotation):
            yield from option_lines(f"{prefix}{name}.", option.annotation)
        else:
            default = "" if option.required else f" = {json.dumps(to_jsonable_python(option.default))}"
            yield f"{prefix}{name}: {type_name(option.annotation)}{default}"


def component_lines():
    for kind, registry in REGISTRIES.items():
        for name, packages in registry.owners().items():
            if packages == ["factkit"]:
                yield f"{kind} {name}"
                yield from option_lines(f"{kind} {name} ", registry.get(name))


def command_lines():
    for name, command in {"": main, **dict(sorted(main.commands.items()))}.items():
        prefix = f"$ factkit {name}".strip()
        arguments = [item for item in command.params if isinstance(item, click.Argument)]
        shapes = [("{}" if item.required else "[{}]") + "..." * (item.nargs < 0) for item in arguments]
        yield " ".join([prefix, *map(str.format, shapes, (item.name.upper() for item in arguments))])
        for option in (item for item in command.params if item not in arguments):
            value = "|".join(getattr(option.type, "choices", ())) or option.type.name.upper()
            words = [prefix, "/".join(option.opts + option.secondary_opts), "" if option.is_flag else value]
            words += ["repeatable" * option.multiple, "required" * option.required]
            if isinstance(option.default, str | int | float | Path) and option.default is not False:
                words.append(f"= {option.default}")
            yield " ".join(filter(None, words))


def http_lines():
    from factkit.server.app import _routes, create_app

    for route in _routes(None).routes:
        yield f"http {'/'.join(sorted(route.methods))} {route.path}"
    for name, schema in create_app(None).openapi()["components"]["schemas"].items():
        for field in schema.get("properties", ()):
            yield f"http {name}.{field}{' required' * (field in schema.get('required', ()))}"


def current_lines():
    return [
        *python_lines(),
        *option_lines("config ", Config),
        *option_lines("pipeline ", PipelineConfig),
        *component_lines(),
        *command_lines(),
        *http_lines(),
    ]


def parameters(line):
    """A signature's name, and its parameters' names and defaults: by position, and by keyword."""
    if not (match := re.fullmatch(r"([\w.]+)(\(.*\)(?: -> .*?)?)( abstract)?", line)):
        return None
    found = ast.parse(f"def f{match[2]}: ...").body[0].args
    defaults = [None] * (len(found.args) - len(found.defaults)) + found.defaults
    placed, named = (
        [(item.arg, default and ast.unparse(default)) for item, default in zip(*pair, strict=True)]
        for pair in ((found.args, defaults), (found.kwonlyargs, found.kw_defaults))
    )
    return (match[1], match[3], bool(found.kwarg)), placed, named


def extends(old, new):
    """Whether the old line's uses still work: there are only more optional arguments, bases or choices."""
    if (before := parameters(old)) and (after := parameters(new)):
        added = [*after[1][len(before[1]) :], *(set(after[2]) - set(before[2]))]
        kept = before[1] == after[1][: len(before[1])] and set(before[2]) <= set(after[2])
        return before[0] == after[0] and kept and all(default for _, default in added)
    first, second = (re.fullmatch(r"(.*?): (?:class\((.*)\)|(.*?)( = .*)?)", line) for line in (old, new))
    if not (first and second) or (first[1], first[4]) != (second[1], second[4]):
        return False
    had, has = (set(re.split(r", | \| ", match[2] or match[3] or "")) for match in (first, second))
    return had <= has


@pytest.mark.parametrize(
    ("new", "holds"),
    [
        ("f(a: int, b=1, c=2, *, d=3, e=4)", True),
        ("f(a, b=2, *, d=3)", False),
        ("f(a, c=2, b=1, *, d=3)", False),
        ("f(a, b=1, *, d=3, e)", False),
        ("f(a, b=1)", False),
        ("g(a, b=1, *, d=3)", False),
    ],
)
def test_only_optional_additions_extend_a_signature(new, holds):
    assert extends("f(a, b=1, *, d=3)", new) is holds


def test_the_public_api_matches_its_snapshot():
    released, since = (file.read_text(encoding="utf-8").splitlines() for file in (RELEASED, ADDED))
    current = current_lines()
    added = [line for line in current if line not in {*released, *since}]
    changed = [line for line in released + since if line not in current]
    broken = [f"- {old}" for old in changed if not any(extends(old, new) for new in current)]
    assert not broken, "\n".join(["Removed or changed, which breaks users:", *broken, *added])
    assert not added, "\n".join(["Added. To pin these too, run: python tests/test_public_api.py", *added])


def test_every_module_that_plugins_may_import_is_pinned():
    rows = re.findall(r"^\| (`factkit\..*?) \|", PLUGIN_GUIDE.read_text(encoding="utf-8"), re.MULTILINE)
    pinned = {importlib.import_module(f"factkit.{name}").__name__ for name in MODULES.split()}
    assert set(re.findall(r"`(factkit\.[\w.]+)`", " ".join(rows))) == pinned


@pytest.mark.parametrize(("old", "new"), MOVED.items())
def test_a_released_import_path_gives_the_module_that_took_its_place(old, new):
    assert importlib.import_module(old) is importlib.import_module(new)


def test_the_paths_that_released_docs_show_still_work():
    from factkit.verification.server import create_app
    from factkit.verification.verifier import Verifier, verify
    from factkit_plugins.readers.documents import read_document

    assert (Verifier, verify) == (factkit.Verifier, factkit.verify)
    assert callable(create_app) and callable(read_document)


if __name__ == "__main__":
    known = RELEASED.read_text(encoding="utf-8").splitlines()
    lines = "".join(f"{line}\n" for line in current_lines() if line not in known)
    ADDED.write_text(lines, encoding="utf-8", newline="\n")
