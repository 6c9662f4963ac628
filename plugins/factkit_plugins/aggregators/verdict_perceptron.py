"""UCL MRG's aggregation (Yoneda et al. 2018)."""

from pydantic import PositiveInt
from torch import nn
from torch.nn.functional import pad

from factkit import Aggregation, Aggregator, Encoding


@Aggregator.register("verdict-perceptron")
class VerdictPerceptron(Aggregator):
    """Each sentence gives its own verdict, and a perceptron reads each label's highest probabilities.

    Args:
        top: How many of each label's probabilities are read, the highest first.
        hidden: The width of the perceptron's two hidden layers.
    """

    def __init__(self, top: PositiveInt = 5, hidden: PositiveInt = 100) -> None:
        super().__init__()
        self.top = top
        self.hidden = hidden

    def build(self, width: int, outputs: int) -> None:
        self.classifier = nn.Linear(width, outputs)
        self.perceptron = nn.Sequential(
            nn.Linear(self.top * outputs, self.hidden),
            nn.ReLU(),
            nn.Linear(self.hidden, self.hidden),
            nn.ReLU(),
            nn.Linear(self.hidden, outputs),
        )

    def forward(self, encoding: Encoding) -> Aggregation:
        logits = self.classifier(encoding.nodes)
        verdicts = logits.softmax(-1) if logits.shape[-1] > 1 else logits.sigmoid()
        verdicts = verdicts.masked_fill(~encoding.mask[..., None], 0)
        highest = pad(verdicts.mT, (0, self.top)).topk(self.top).values  # [R, outputs, top]
        # Nothing else ties a sentence's output to its label: the perceptron could read them in any order.
        return Aggregation(
            highest[..., 0].clamp_min(1e-9).log() + self.perceptron(highest.flatten(1)), logits
        )
