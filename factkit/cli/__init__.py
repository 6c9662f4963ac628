"""The command line. Each command imports what it needs when it runs, so that `--help` answers at once."""

import click

from factkit.cli import (
    audit,
    completion,
    components,
    documents,
    models,
    plugins,
    report,
    serve,
    sweep,
    tune,
    verify,
)
from factkit.cli.common import Command, shared_options


@click.group(context_settings={"help_option_names": ["-h", "--help"]}, params=shared_options())
@click.version_option(package_name="factkit")
def main() -> None:
    """Check claims against evidence.

    \b
    factkit verify "Refunds take 30 days" --docs handbook/
    factkit train demo
    """


for module in (models, verify, tune, documents, serve, sweep, audit, report, components, plugins, completion):
    for command in vars(module).values():
        if isinstance(command, Command):
            main.add_command(command)
