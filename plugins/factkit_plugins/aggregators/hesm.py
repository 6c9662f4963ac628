"""HESM's two aggregations (Subramanian and Lee 2020). `model.evidence_sets` makes its nodes."""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from factkit import Aggregation, Aggregator, Encoding
from factkit.modeling.masking import masked_softmax


@Aggregator.register("hesm")
class Hesm(Aggregator):
    """HESM: a learnt mix of the nodes' verdicts one at a time, and of their verdict all together.

    Args:
        hidden: The width of the transformer layer in which the nodes meet.
    """

    def __init__(self, hidden: PositiveInt = 128) -> None:
        super().__init__()
        self.hidden = hidden

    def build(self, width: int, outputs: int) -> None:
        self.classifier = nn.Linear(width, outputs)
        self.importance = nn.Linear(width, 1, bias=False)
        self.project = nn.Linear(width, self.hidden)
        self.context = nn.TransformerEncoderLayer(self.hidden, 1, 2 * self.hidden, batch_first=True)
        self.context_importance = nn.Linear(self.hidden, 1, bias=False)
        self.context_classifier = nn.Linear(self.hidden, outputs)
        self.mix = nn.Parameter(torch.zeros(2))

    def forward(self, encoding: Encoding) -> Aggregation:
        nodes, mask = encoding.nodes, encoding.mask
        verdicts = self.classifier(nodes)
        in_context = self.context(self.project(nodes), src_key_padding_mask=~mask)
        alone = masked_softmax(self.importance(nodes).squeeze(-1), mask)[..., None]
        together = masked_softmax(self.context_importance(in_context).squeeze(-1), mask)[..., None]
        first, second = self.mix.softmax(0)
        scores = first * alone * verdicts + second * together * self.context_classifier(in_context)
        return Aggregation(scores.sum(1), verdicts, (first * alone + second * together).squeeze(-1))

    def start_from(self, weight: Tensor, bias: Tensor) -> bool:
        """The verdicts one at a time are half of the mix, and the other half starts silent."""
        self.classifier.load_state_dict({"weight": 2 * weight, "bias": 2 * bias})
        for parameter in self.context_classifier.parameters():
            nn.init.zeros_(parameter)
        return True
