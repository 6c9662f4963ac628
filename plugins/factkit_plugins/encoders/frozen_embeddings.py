from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from pydantic import NonNegativeInt, PositiveInt
from torch import Tensor, nn

from factkit import Encoder, Encoding, Row
from factkit.data import texts_of
from factkit.files.cache import Store, code_digest, digest
from factkit.modeling.masking import by_row, masked_mean
from factkit.progress import track
from factkit_plugins.encoders.checkpoint import Checkpoint
from factkit_plugins.encoders.lower_layers import weights_digest
from factkit_plugins.encoders.pair_tokenizer import Pair, sides
from factkit_plugins.encoders.transformer_xh import HopAttention


@Encoder.register("frozen-embeddings")
class FrozenEmbeddings(Encoder):
    """A frozen transformer embeds each text alone, once. A node is the claim's vector beside a sentence's.

    Epochs then cost almost nothing, and a small, noisy training set has little to overfit.

    Args:
        backbone: A checkpoint whose mean token makes a good sentence vector, by name or folder.
        max_length: Tokens read of each text.
        dropout: The share of a node's features that training drops.
        hops: Layers of hop attention among a claim's sentence vectors. They train at `trainer.pretrained_lr`.
    """

    mean: Tensor
    spread: Tensor

    def __init__(
        self,
        backbone: str = "sentence-transformers/all-MiniLM-L6-v2",
        max_length: PositiveInt = 64,
        dropout: float = 0.1,
        hops: NonNegativeInt = 0,
    ) -> None:
        super().__init__()
        self.backbone = backbone
        self.max_length = max_length
        self.dropout = nn.Dropout(dropout)
        self.hops = hops
        self._training_texts: list[str] = []
        self._training_vectors: dict[str, np.ndarray] = {}
        self._store: Store | None = None

    def fit(self, rows: Sequence[Row]) -> None:
        self._build(Checkpoint.pretrained(self.backbone, self.max_length, classifier=False))
        self._training_texts = texts_of(rows)  # Embedded by the first `prepare`, which may have a cache.

    def cache_prepared(self) -> None:
        model = self.checkpoint.model
        key = digest(weights_digest(model.parameters()), model.config.to_dict(), code_digest(type(self)))
        self._store = Store("embeddings", key)

    def _measure_training_texts(self) -> None:
        self._training_vectors, self._training_texts = self._embed(self._training_texts), []
        vectors = torch.tensor(np.stack(list(self._training_vectors.values())))
        self.mean.copy_(vectors.mean(0))
        self.spread.copy_(vectors.std(0, correction=0).clamp_min(1e-3))

    def save(self, folder: Path) -> None:
        self.checkpoint.save(folder)

    def load(self, folder: Path) -> None:
        self._build(Checkpoint.from_saved(folder, self.max_length, classifier=False))

    def _build(self, checkpoint: Checkpoint) -> None:
        self.checkpoint = checkpoint.requires_grad_(False)
        checkpoint.finish_all_tokens()
        size = checkpoint.model.config.hidden_size
        self.width = 2 * size
        self.hop_layers = nn.ModuleList(HopAttention(size) for _ in range(self.hops))
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("spread", torch.ones(size))

    def _embed(self, texts: list[str]) -> dict[str, np.ndarray]:
        tokens = self.checkpoint.tokenize(texts)
        if self._store is None:
            stored = self._mean_tokens(tokens)
        else:
            stored = self._store.fill(
                [digest(item.tokens[0].tolist()) for item in tokens], tokens, self._mean_tokens
            )
        return {text: np.frombuffer(item, np.float32) for text, item in zip(texts, stored, strict=True)}

    def _mean_tokens(self, tokens: list[Pair]) -> list[bytes]:
        vectors: dict[int, np.ndarray] = {}
        batches = list(self.checkpoint.batches(tokens))
        for batch in track(batches, "Embedding", len(batches)):
            inputs = self.checkpoint.inputs([tokens[i] for i in batch])
            states = self.checkpoint.model(**inputs).last_hidden_state
            means = masked_mean(states, inputs["attention_mask"].bool())
            vectors |= dict(zip(batch, means.float().cpu().numpy(), strict=True))
        return [vectors[position].tobytes() for position in range(len(tokens))]

    def prepare(self, rows: Sequence[Row]) -> list[np.ndarray]:
        """For each row [1 + N, d]: the claim, then each sentence."""
        if self._training_texts:
            self._measure_training_texts()
        known = self._training_vectors
        new = self._embed([text for text in texts_of(rows) if text not in known])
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
        for hop in self.hop_layers:
            sentences = hop(sentences, mask[:, 1:])
        nodes = torch.cat([claim[:, None].expand_as(sentences), sentences], -1)
        return Encoding(self.dropout(nodes), mask[:, 1:], claim.repeat(1, 2))

    def pretrained_parameters(self) -> Iterator[nn.Parameter]:
        """Hops carry the pretrained vectors, which the rate for new weights would scramble."""
        return self.hop_layers.parameters()
