"""Reusing an NLI checkpoint's own classifier."""

from typing import Any

import torch
from torch import Tensor, nn

from factkit import NOT_ENOUGH_INFO, REFUTES, SUPPORTS, FactkitError, Task

_MEANINGS = {
    "entail": SUPPORTS,
    "support": SUPPORTS,
    "contradict": REFUTES,
    "refute": REFUTES,
    "neutral": NOT_ENOUGH_INFO,
    "notenough": NOT_ENOUGH_INFO,
    "nei": NOT_ENOUGH_INFO,
}


def label_mapping(config: Any, task: Task) -> Tensor | None:
    """[outputs, the checkpoint's labels], matched by name. A choice scores entailment minus contradiction."""
    one_hot = torch.eye(config.num_labels)
    rows = {
        verdict: one_hot[position]
        for position, name in config.id2label.items()
        for start, verdict in _MEANINGS.items()
        if "".join(filter(str.isalpha, name.lower())).startswith(start)
    }
    if not rows.keys() >= ({SUPPORTS, REFUTES} if task.multiple_choice else set(task.labels)):
        return None
    if task.multiple_choice:
        return (rows[SUPPORTS] - rows[REFUTES])[None]
    return torch.stack([rows[label] for label in task.labels])


def pool(model: Any, first_tokens: Tensor) -> Tensor:
    """What the checkpoint's last linear layer reads, [pairs, D]."""
    if hasattr(model, "pre_classifier"):  # DistilBERT
        return model.pre_classifier(first_tokens).relu()
    if hasattr(model.classifier, "out_proj"):  # RoBERTa
        return model.classifier.dense(first_tokens).tanh()
    pooler = getattr(model, "pooler", None) or getattr(model.base_model, "pooler", None)  # DeBERTa, BERT
    if pooler is None:
        raise FactkitError(f"keep_head does not know the classifier of '{model.config.model_type}'")
    return pooler(first_tokens[:, None])


def last_linear(model: Any) -> nn.Linear:
    return getattr(model.classifier, "out_proj", model.classifier)
