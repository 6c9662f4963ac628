"""The shipped Jsonnet configs, their libraries and the demo's data."""
