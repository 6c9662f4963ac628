"""The templates of every HTML page, set up once so that users' text is escaped in all of them."""

from jinja2 import Environment, PackageLoader, StrictUndefined


def html_templates(folder: str) -> Environment:
    return Environment(
        loader=PackageLoader("factkit.display", f"templates/{folder}"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
