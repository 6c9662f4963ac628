"""HAN (Ma et al. 2019)."""

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from factkit import Aggregation, Aggregator, Encoding
from factkit.modeling.masking import masked_softmax


@Aggregator.register("han")
class Han(Aggregator):
    """HAN: each sentence takes in those that cohere with it. Then attention weighs what each entails.

    Args:
        hidden: The width that nodes and the claim are projected to.
    """

    def __init__(self, hidden: PositiveInt = 100) -> None:
        super().__init__()
        self.hidden = hidden

    def build(self, width: int, outputs: int) -> None:
        d = self.hidden
        self.project = nn.Linear(width, d)
        self.gate = nn.Linear(2 * d, d)
        self.coherence = nn.Linear(d, d, bias=False)
        self.merge = nn.Linear(2 * d, d)
        self.match = nn.Linear(4 * d, d)
        self.entailment = nn.Linear(d, 1)
        self.classifier = nn.Linear(d, outputs)

    def forward(self, encoding: Encoding) -> Aggregation:
        s = self.project(encoding.nodes).tanh()
        c = self.project(encoding.claim).tanh()[:, None].expand_as(s)
        s = self._with_coherent(s, c, encoding.mask)
        pairs = self.match(torch.cat([c, s, c * s, (c - s).abs()], -1)).tanh()
        weights = masked_softmax(self.entailment(pairs).tanh().squeeze(-1), encoding.mask)
        verdicts = self.classifier(pairs)
        return Aggregation((weights[..., None] * verdicts).sum(1), verdicts, weights)

    def _with_coherent(self, s: Tensor, c: Tensor, mask: Tensor) -> Tensor:
        """A gate lets the claim decide what of each sentence counts in its coherence with the others."""
        gate = self.gate(torch.cat([s, c], -1)).sigmoid()
        gated = gate * s + (1 - gate) * c
        attention = masked_softmax(self.coherence(gated) @ gated.mT, mask[:, None])
        return self.merge(torch.cat([s, attention @ s], -1)).tanh()
