from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from factkit import Encoder, Encoding, Row
from factkit.files.cache import digest
from factkit.modeling.masking import by_row, masked_mean


@Encoder.register("text-hash")
class TextHash(Encoder):
    """A node is noise, seeded by its text. It understands nothing and costs nothing: for baselines."""

    width = 32
    anchor: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("anchor", torch.zeros(()))  # It follows the model to its device.

    def prepare(self, rows: Sequence[Row]) -> list[np.ndarray]:
        return [np.stack([self._noise(row.claim, premise) for premise in row.premises]) for row in rows]

    def _noise(self, *texts: str) -> np.ndarray:
        return np.random.default_rng(int(digest(texts), 16)).standard_normal(self.width, np.float32)

    def forward(self, prepared: Sequence[np.ndarray]) -> Encoding:
        flat = self.anchor.new_tensor(np.concatenate(prepared))
        nodes, mask = by_row(flat, [len(row) for row in prepared])
        return Encoding(nodes, mask, masked_mean(nodes, mask))
