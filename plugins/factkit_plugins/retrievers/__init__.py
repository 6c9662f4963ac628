"""Retrievers of evidence."""
