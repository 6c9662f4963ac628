"""Temperature scaling (Guo et al. 2017). It changes confidence, never the verdict."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from factkit.data import Example, Prediction


def fit_temperature(examples: Sequence[Example], predictions: Sequence[Prediction]) -> float:
    """The temperature under which the true labels are most likely."""
    labels = list(predictions[0]["probabilities"])
    logits = np.stack([_logits(prediction) for prediction in predictions])
    # Platt's smoothed targets keep a small dev set with no errors from demanding certainty.
    doubt = 1 / (len(examples) + 2)
    targets = np.eye(len(labels))[[labels.index(str(example.label)) for example in examples]]
    targets = targets * (1 - doubt) + (1 - targets) * doubt / (len(labels) - 1)

    def loss(log_temperature: float) -> float:
        return -(targets * log_softmax(logits / np.exp(log_temperature), axis=1)).sum()

    return float(np.exp(minimize_scalar(loss, bounds=(-3, 3), method="bounded").x))


def with_temperature(prediction: Prediction, temperature: float) -> Prediction:
    scaled = softmax(_logits(prediction) / temperature).tolist()
    return {**prediction, "probabilities": dict(zip(prediction["probabilities"], scaled, strict=True))}


def _logits(prediction: Prediction) -> np.ndarray:
    return np.log(np.clip(list(prediction["probabilities"].values()), 1e-30, 1))
