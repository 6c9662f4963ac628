"""Checks for components."""
