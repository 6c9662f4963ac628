"""The command that compares variants of a config."""

import sys
from typing import Any

import click

import factkit
from factkit.cli.common import Command, cluster_option, is_first_process, json_option
from factkit.cli.models import config_options


def _parse_seeds(context: click.Context, option: click.Parameter, text: str | None) -> list[int] | None:
    return None if text is None else [int(click.INT(seed, option, context)) for seed in text.split(",")]


@click.command(cls=Command)
@config_options
@click.option("-o", "--output", metavar="FOLDER", help="For runs and tables.  [default: runs/<sweep's name>]")
@click.option("--seeds", metavar="1,2,3", callback=_parse_seeds, help="In place of the file's.")
@click.option("--metric", "metrics", multiple=True, help="In place of the file's; may be repeated.")
@click.option("--split", type=click.Choice(["dev", "test"]), help="In place of the file's.")
@click.option("--reference", metavar="VARIANT", help="The variant that the others are tested against.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "markdown", "latex", "csv", "json"]),
    default="text",
    help="How to print.",
)
@click.option("--train/--no-train", default=True, help="With --no-train, only compare the finished runs.")
@click.option("--resume", is_flag=True, expose_value=False, help="A sweep always resumes.")
@click.option("--overwrite", is_flag=True, help="Train finished runs again.")
@cluster_option
@json_option
def sweep(form: str, as_json: bool, **arguments: Any) -> None:
    """Train variants by seeds, and test their differences.

    CONFIG is a Jsonnet file or the name of a shipped sweep; `factkit init` lists those. If a run fails, the
    others go on and the exit code is 1.
    """
    from factkit.experiments.sweeps.tables import FORMATS

    summary = factkit.sweep(**arguments)
    if is_first_process():
        click.echo(FORMATS["json" if as_json else form][1](summary), nl=False)
    if summary["failures"]:
        sys.exit(1)
