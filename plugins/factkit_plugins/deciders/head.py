"""A softmax regression over named signals and hidden states, which can be fitted further."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

Signals = Mapping[str, float]


@dataclass(frozen=True)
class Head:
    classes: int
    weights: dict[str, np.ndarray] = field(default_factory=dict)
    """For each signal's name, [classes]. A signal with no weights has no effect."""
    states: np.ndarray | None = None
    """[S + 1, classes], for the hidden states and a constant."""

    def probabilities(self, signals: Sequence[Signals], states: np.ndarray | None = None) -> np.ndarray:
        return _softmax(self._scores(signals, states))

    def fitted(
        self,
        signals: Sequence[Signals],
        states: np.ndarray | None,
        targets: np.ndarray,
        importance: np.ndarray,
        penalty: float,
        state_penalty: float | None = None,
    ) -> "Head":
        """The head that best gives `targets` [n, classes], with a Gaussian prior around this one.

        Without a `state_penalty`, the weights of the states stay as they are.
        """
        from scipy.optimize import minimize

        names = sorted({name for row in signals for name in row})
        inputs, start = _matrix(signals, names) / penalty**0.5, self._scores(signals, states)
        if states is not None and state_penalty is not None:
            centre, spread = states.mean(0), states.std(0)
            scale = (spread + spread.mean() + 1e-6) / 2 * (states.shape[1] * state_penalty) ** 0.5
            inputs = np.hstack([inputs, (states - centre) / scale])

        def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            change = flat.reshape(-1, self.classes)
            chances = _softmax(start + inputs @ change)
            value = -(importance[:, None] * targets * np.log(chances + 1e-12)).sum() + flat @ flat / 2
            return value, (inputs.T @ (importance[:, None] * (chances - targets)) + change).ravel()

        best = minimize(loss, np.zeros(inputs.shape[1] * self.classes), jac=True, method="L-BFGS-B")
        change = best.x.reshape(-1, self.classes)
        moved = {
            name: self.weights.get(name, 0) + row / penalty**0.5
            for name, row in zip(names, change, strict=False)
        }
        head = replace(self, weights=self.weights | moved)
        if len(change) == len(names):
            return head
        slopes = change[len(names) :] / scale[:, None]
        return replace(
            head, states=np.vstack([slopes, -centre @ slopes]) + (0 if self.states is None else self.states)
        )

    def _scores(self, signals: Sequence[Signals], states: np.ndarray | None) -> np.ndarray:
        weights = np.array(list(self.weights.values())).reshape(-1, self.classes)
        scores = _matrix(signals, list(self.weights)) @ weights
        if self.states is not None and states is not None and states.shape[1] == len(self.states) - 1:
            scores += states @ self.states[:-1] + self.states[-1]
        return scores


def _matrix(signals: Sequence[Signals], names: Sequence[str]) -> np.ndarray:
    return np.array([[row.get(name, 0.0) for name in names] for row in signals]).reshape(
        len(signals), len(names)
    )


def _softmax(scores: np.ndarray) -> np.ndarray:
    powers = np.exp(scores - scores.max(1, keepdims=True))
    return powers / powers.sum(1, keepdims=True)
