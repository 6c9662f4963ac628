"""Code that runs during training."""
