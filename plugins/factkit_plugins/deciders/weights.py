"""The learnt decider's three heads, and their file."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from factkit import REFUTES, SUPPORTS, FactkitError
from factkit_plugins.deciders.head import Head

_HEADS = ("claims", "sentences", "answers")
_STATES = "hidden states"


def _trusting_the_passage() -> Head:
    return Head(3, {f"passage: log {label}": 4 * np.eye(3)[i] for i, label in enumerate((SUPPORTS, REFUTES))})


@dataclass
class Weights:
    """Before any fitting, the verdict is the model's own on the passage."""

    claims: Head = field(default_factory=_trusting_the_passage)
    sentences: Head = field(default_factory=_trusting_the_passage)
    """For the sentences of answers."""
    answers: Head = field(default_factory=lambda: Head(2, {"all hold": np.array([1.0, 0.0])}))
    model: str = ""
    """The checkpoint that they were fitted to."""

    def for_another_model(self) -> "Weights":
        """The signals mean the same for any model, but its hidden states do not."""
        return Weights(replace(self.claims, states=None), replace(self.sentences, states=None), self.answers)

    def write(self, file: Path) -> None:
        tensors = {}
        for name in _HEADS:
            head: Head = getattr(self, name)
            own = head.weights | ({} if head.states is None else {_STATES: head.states})
            tensors |= {f"{name}/{key}": np.ascontiguousarray(value) for key, value in own.items()}
        file.write_bytes(save(tensors, {"model": self.model}))

    @classmethod
    def read(cls, file: Path) -> "Weights":
        try:
            with safe_open(file, framework="numpy") as stored:
                weights = cls(model=stored.metadata()["model"])
                for name in _HEADS:
                    keys = [key for key in stored.keys() if key.startswith(f"{name}/")]  # noqa: SIM118 (no mapping)
                    own = {key.removeprefix(f"{name}/"): stored.get_tensor(key) for key in keys}
                    states = own.pop(_STATES, None)
                    setattr(weights, name, Head(getattr(weights, name).classes, own, states))
        except (OSError, SafetensorError, KeyError, TypeError) as error:
            raise FactkitError(f"{file} does not hold the weights of a learnt decider: {error}") from error
        return weights
