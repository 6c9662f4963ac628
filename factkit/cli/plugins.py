"""The command that starts a plugin of one's own."""

from pathlib import Path

import click

from factkit.cli.common import Command
from factkit.cli.completion import completing
from factkit.registry import KINDS, find_registry


@click.command("new-plugin", cls=Command)
@click.argument("kind", shell_complete=completing(KINDS.keys))
@click.argument("name")
def new_plugin(kind: str, name: str) -> None:
    """Write the folder NAME: an installable plugin with a passing test.

    KIND is reader, parser, retriever, encoder, topics, aggregator, decider or augmenter.
    """
    from factkit.cli.scaffold import write_plugin

    module = write_plugin(find_registry(kind), name, Path())
    click.echo(
        f"Wrote {module}, a working component to edit. Next:\n"
        f"    pip install -e ./{name} pytest\n"  # Without "./", pip would look the name up on PyPI.
        f"    pytest {name}\n"
        f"    factkit show {name}"
    )
