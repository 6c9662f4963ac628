"""Topic encoders."""
