"""From a claim to a verdict. Start at pipeline.py."""

DEFAULT_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
"""The checkpoint of the shipped pipeline `default`. As the model of `verify`, it names that pipeline."""
