"""The command that looks for shortcuts and leaks in data."""

from typing import Any

import click

from factkit.cli.common import Command, json_option, print_json
from factkit.cli.models import config_options


@click.command(cls=Command)
@config_options
@json_option
def audit(as_json: bool, **arguments: Any) -> None:
    """Look for shortcuts and leaks in a config's data, before training on it.

    CONFIG is a Jsonnet file or the name of a shipped config. Nothing is scored on the test split.
    """
    from factkit.experiments.audits.audit import audit as audit_config
    from factkit.experiments.audits.terminal import print_audit

    report = audit_config(**arguments)
    if as_json:
        print_json(report)
    else:
        print_audit(report)
