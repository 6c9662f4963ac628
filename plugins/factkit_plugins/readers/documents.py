"""The released path of `read_document`."""

from factkit_plugins.parsers import read_document

__all__ = ["read_document"]
