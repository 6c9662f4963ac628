"""From rows of claim and evidence to predictions."""
