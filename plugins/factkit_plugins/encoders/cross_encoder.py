from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from factkit import Encoder, Encoding, Row, Task
from factkit.modeling.masking import by_row, masked_mean
from factkit_plugins.encoders.checkpoint import Checkpoint
from factkit_plugins.encoders.nli_head import label_mapping
from factkit_plugins.encoders.pair_encoder import PairEncoder
from factkit_plugins.encoders.pair_tokenizer import Pair


@Encoder.register("cross-encoder")
class CrossEncoder(PairEncoder):
    """A sequence classifier of any architecture, whole. A node is its logits for one sentence and the claim.

    This is how an NLI checkpoint stands in for a run.

    Args:
        backbone: A checkpoint, by name or folder.
        max_length: Tokens in a pair. The longer text is cut first.
    """

    def __init__(
        self, backbone: str = "cross-encoder/nli-deberta-v3-xsmall", max_length: PositiveInt = 512
    ) -> None:
        super().__init__()
        self.backbone = backbone
        self.max_length = max_length

    def fit(self, rows: Sequence[Row]) -> None:
        self._build(Checkpoint.pretrained(self.backbone, self.max_length, classifier=True))

    def load(self, folder: Path) -> None:
        self._build(Checkpoint.from_saved(folder, self.max_length, classifier=True))

    def _build(self, checkpoint: Checkpoint) -> None:
        self.checkpoint = checkpoint
        self.width = checkpoint.model.config.num_labels

    def forward(self, prepared: Sequence[list[Pair]]) -> Encoding:
        logits = self.checkpoint.logits([pair for row in prepared for pair in row])
        nodes, mask = by_row(logits, [len(row) for row in prepared])
        return Encoding(nodes, mask, masked_mean(nodes, mask))

    def pretrained_parameters(self) -> Iterator[nn.Parameter]:
        return self.checkpoint.parameters()

    def freeze(self, trained_layers: int, cache: bool) -> None:
        if trained_layers:
            self.checkpoint.freeze_below(trained_layers)
        else:  # This needs no list of layers, so it suits any architecture.
            self.checkpoint.model.base_model.requires_grad_(False)

    def pretrained_head(self, task: Task) -> tuple[Tensor, Tensor] | None:
        mapping = label_mapping(self.checkpoint.model.config, task)
        return None if mapping is None else (mapping, torch.zeros(task.outputs))
