"""Choosing where a model runs."""

import torch

from factkit.errors import FactkitError


def choose_device(name: str = "auto") -> torch.device:
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name == "auto":
        name = next(kind for kind, present in available.items() if present)
    if not available.get(name):
        raise FactkitError(f"the device '{name}' is not available here")
    return torch.device(name)
