"""Readers of claim files and corpora."""
