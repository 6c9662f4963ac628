"""Augmenters of training data."""
