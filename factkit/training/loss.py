"""The training objective. Labels and gold evidence meet the model here and nowhere else."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, one_hot
from torch.nn.utils.rnn import pad_sequence

from factkit.data import Example, nfc
from factkit.modeling.model import Model, Output, Prepared

_UNKNOWN = -1.0


@dataclass(frozen=True, slots=True)
class Target:
    label: int
    weight: float
    is_gold: tuple[bool, ...]
    """For each sentence; empty where gold is unknown."""


def target_of(example: Example, model: Model, class_weights: dict[str, float]) -> Target:
    assert example.label is not None
    gold, read = example.gold_ids, example.query.evidence[: model.config.max_evidence]
    is_used = model.config.evidence_weight or model.config.attention_weight
    is_known = gold and is_used and not model.config.join_evidence
    return Target(
        label=model.task.labels.index(example.label),
        weight=class_weights.get(example.label, 1.0),
        is_gold=tuple(nfc(item.id) in gold for item in read) if is_known else (),
    )


class Objective(nn.Module):
    """A batch's loss as one module, so that distributed training sees which weights it used."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model

    def forward(self, batch: Sequence[tuple[Prepared, Target]]) -> Tensor:
        output = self.model([prepared for prepared, _ in batch])
        loss = total_loss(self.model, output, [target for _, target in batch])
        # A baseline with nothing to learn takes its steps like any other model.
        return loss if loss.requires_grad else loss + 0 * output.evidence_logits.sum()


def total_loss(model: Model, output: Output, targets: Sequence[Target]) -> Tensor:
    """A mean over examples, so that accumulated batches add up to one large batch."""
    labels = torch.tensor([target.label for target in targets], device=output.scores.device)
    weights = output.scores.new_tensor([target.weight for target in targets])
    loss = model.config.verdict_weight * (weights * model.aggregator.loss(output.scores, labels)).mean()

    row_targets = one_hot(labels, len(model.task.labels)).flatten() if model.task.multiple_choice else labels
    if (auxiliary := model.encoder.loss(output.encoding, row_targets)) is not None:
        loss = loss + auxiliary

    if any(target.is_gold for target in targets):
        gold = [torch.tensor(target.is_gold, dtype=torch.float32) for target in targets]
        padded = pad_sequence(gold, batch_first=True, padding_value=_UNKNOWN).to(labels.device)
        padded = padded.repeat_interleave(len(row_targets) // len(targets), 0)
        objective = hinge if model.config.evidence_loss == "hinge" else cross_entropy
        logits = output.evidence_logits[:, : padded.shape[1]]
        loss = loss + model.config.evidence_weight * objective(logits, padded).mean()
        for shares in (output.topical_weights, output.semantic_weights, output.aggregation.weights):
            if model.config.attention_weight and shares is not None and shares.requires_grad:
                losses = attention_loss(shares[:, : padded.shape[1]].float(), padded)
                loss = loss + model.config.attention_weight * losses.mean()
    return loss


def cross_entropy(logits: Tensor, gold: Tensor) -> Tensor:
    """For each row, the mean over its sentences of "is this one gold?". `gold` [R, N] is 1, 0 or unknown."""
    known = gold != _UNKNOWN
    losses = binary_cross_entropy_with_logits(logits, gold.clamp_min(0), reduction="none")
    return (losses * known).sum(-1) / known.sum(-1).clamp_min(1)


def attention_loss(shares: Tensor, gold: Tensor) -> Tensor:
    """For each row, the cross-entropy of its sentences' shares [R, N] with equal shares for the gold ones."""
    is_gold = gold == 1
    return -(shares.clamp_min(1e-12).log() * is_gold).sum(-1) / is_gold.sum(-1).clamp_min(1)


def hinge(logits: Tensor, gold: Tensor) -> Tensor:
    """For each row, the mean of max(0, 1 - gold score + other score) over its pairs of sentences."""
    pairs = (gold == 1)[:, :, None] & (gold == 0)[:, None, :]
    losses = (1 - logits[:, :, None] + logits[:, None, :]).relu()
    return (losses * pairs).sum((1, 2)) / pairs.sum((1, 2)).clamp_min(1)
