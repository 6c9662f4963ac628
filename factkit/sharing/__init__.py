"""Runs in forms that leave factkit: a plain checkpoint, and a repository on the hub."""
