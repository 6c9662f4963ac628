"""Print docs/components.md from the registries: python docs/generate_components.py > docs/components.md"""

import json
import re

from factkit.cli.components import describe
from factkit.registry import REGISTRIES

HEADINGS = {"topics": "Topic encoders", "optimizer": "Optimisers"}
INTRODUCTION = """# Components

<!-- Written by docs/generate_components.py from the components' docstrings and signatures. -->

`factkit list` names what is installed, `factkit list --check` finds any that is broken, and
`factkit show NAME` gives one's options. They [train in any mix](architecture.md), and
[plugins](plugins.md) add more."""


def section(component):
    summary, _, arguments = component["description"].partition("\n\nArgs:\n")
    meanings = dict(re.findall(r"^    (\w+): (.*(?:\n     .*)*)", arguments, re.MULTILINE))
    yield f"### `{component['name']}`\n\n{summary}"
    rows = [
        [
            f"`{name}`",
            f"`{option['type']}`",
            f"`{json.dumps(option['default'])}`" if "default" in option else "required",
            " ".join(meanings.get(name, "").split()),
        ]
        for name, option in component["options"].items()
    ]
    if rows:
        lines = ("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows)
        yield "\n".join(["| Option | Type | Default | Meaning |", "|---|---|---|---|", *lines])


def page():
    blocks = [INTRODUCTION]
    for kind, registry in REGISTRIES.items():
        blocks.append(f"## {HEADINGS.get(kind, f'{kind.title()}s')}")
        for name, owners in registry.owners().items():
            if owners == ["factkit"]:
                blocks += section(describe(registry, name))
    return "\n\n".join(blocks)


if __name__ == "__main__":
    print(page())
