"""Sweeps, audits and reports."""
