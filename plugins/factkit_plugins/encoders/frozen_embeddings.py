from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from factkit import Encoder, Encoding, Row
from factkit.data import texts_of
from factkit.modeling.masking import by_row, masked_mean
from factkit.progress import track
from factkit_plugins.encoders.checkpoint import Checkpoint
from factkit_plugins.encoders.pair_tokenizer import sides


@Encoder.register("frozen-embeddings")
class FrozenEmbeddings(Encoder):
    """A frozen transformer embeds each text alone, once. A node is the claim's vector beside a sentence's.

    Epochs then cost almost nothing, and a small, noisy training set has little to overfit.

    Args:
        backbone: A checkpoint whose mean token makes a good sentence vector, by name or folder.
        max_length: Tokens read of each text.
        dropout: The share of a node's features that training drops.
    """

    mean: Tensor
    spread: Tensor

    def __init__(
        self,
        backbone: str = "sentence-transformers/all-MiniLM-L6-v2",
        max_length: PositiveInt = 64,
        dropout: float = 0.1,
    ) -> None:
        super().__init__()
        self.backbone = backbone
        self.max_length = max_length
        self.dropout = nn.Dropout(dropout)
        self._training_vectors: dict[str, np.ndarray] = {}

    def fit(self, rows: Sequence[Row]) -> None:
        self._build(Checkpoint.pretrained(self.backbone, self.max_length, classifier=False))
        self._training_vectors = self._embed(texts_of(rows))
        vectors = torch.tensor(np.stack(list(self._training_vectors.values())))
        self.mean, self.spread = vectors.mean(0), vectors.std(0, correction=0).clamp_min(1e-3)

    def save(self, folder: Path) -> None:
        self.checkpoint.save(folder)

    def load(self, folder: Path) -> None:
        self._build(Checkpoint.from_saved(folder, self.max_length, classifier=False))

    def _build(self, checkpoint: Checkpoint) -> None:
        self.checkpoint = checkpoint.requires_grad_(False)
        checkpoint.finish_all_tokens()
        size = checkpoint.model.config.hidden_size
        self.width = 2 * size
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("spread", torch.ones(size))

    def _embed(self, texts: Iterable[str]) -> dict[str, np.ndarray]:
        texts = list(texts)
        tokens = self.checkpoint.tokenize(texts)
        vectors: dict[str, np.ndarray] = {}
        batches = list(self.checkpoint.batches(tokens))
        for batch in track(batches, "Embedding", len(batches)):
            inputs = self.checkpoint.inputs([tokens[i] for i in batch])
            means = masked_mean(
                self.checkpoint.model(**inputs).last_hidden_state, inputs["attention_mask"].bool()
            )
            vectors |= dict(zip((texts[i] for i in batch), means.cpu().numpy(), strict=True))
        return vectors

    def prepare(self, rows: Sequence[Row]) -> list[np.ndarray]:
        """For each row [1 + N, d]: the claim, then each sentence."""
        known = self._training_vectors
        new = self._embed(text for text in texts_of(rows) if text not in known)
        return [
            np.stack([known[text] if text in known else new[text] for text in (row.claim, *row.premises)])
            for row in rows
        ]

    def truncated(self, rows: Sequence[Row]) -> list[bool]:
        premises, claims = map(self.checkpoint.tokenize.is_cut, sides(rows))
        return [premise or claim for premise, claim in zip(premises, claims, strict=True)]

    def forward(self, prepared: Sequence[np.ndarray]) -> Encoding:
        flat = torch.tensor(np.concatenate(prepared), device=self.mean.device)
        vectors, mask = by_row((flat - self.mean) / self.spread, [len(row) for row in prepared])
        claim, sentences = vectors[:, 0], vectors[:, 1:]
        nodes = torch.cat([claim[:, None].expand_as(sentences), sentences], -1)
        return Encoding(self.dropout(nodes), mask[:, 1:], claim.repeat(1, 2))
