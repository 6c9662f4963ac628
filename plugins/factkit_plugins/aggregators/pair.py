"""A verdict for each sentence, then a mixture: the head of BERT Pair, Transformer-XH and KGAT."""

import torch
from torch import Tensor, nn

from factkit import Aggregation, Aggregator, Encoding


def mix_verdicts(logits: Tensor, importance: Tensor, mask: Tensor) -> Aggregation:
    """log Σ_n P(n) P(y | n), from each node's logits [R, N, outputs] and its importance [R, N]."""
    # A choice has one output, which is normalised later against the other choices.
    verdicts = logits.float().log_softmax(-1) if logits.shape[-1] > 1 else logits.float()
    selection = importance.float().masked_fill(~mask, -torch.inf).log_softmax(-1)
    return Aggregation((selection[..., None] + verdicts).logsumexp(1), logits, selection.exp())


@Aggregator.register("pair")
class PairVerdicts(Aggregator):
    """Each sentence gives its own verdict, and the verdicts are mixed by a learnt importance.

    With `hops: 0` this is BERT Pair, and with hops it is Transformer-XH's own classifier.
    """

    def build(self, width: int, outputs: int) -> None:
        self.classifier = nn.Linear(width, outputs)
        self.importance = nn.Linear(width, 1, bias=False)

    def forward(self, encoding: Encoding) -> Aggregation:
        nodes = encoding.nodes
        return mix_verdicts(self.classifier(nodes), self.importance(nodes).squeeze(-1), encoding.mask)

    def start_from(self, weight: Tensor, bias: Tensor) -> bool:
        self.classifier.load_state_dict({"weight": weight, "bias": bias})
        return True
