"""What every check returns, and when a figure counts as a finding."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.stats import binom, random_table
from scipy.stats.contingency import crosstab

SIGNIFICANCE = 0.001
"""An audit makes some twenty tests, so a looser level would often flag clean data."""
MIN_EFFECT = 0.05
"""In a large file even a harmless difference is significant."""
_SHUFFLES = 9999


@dataclass
class Section:
    figures: dict[str, Any] = field(default_factory=dict)
    findings: list[str] = field(default_factory=list)


def is_clear(p_value: float, effect: float) -> bool:
    return bool(p_value < SIGNIFICANCE and effect >= MIN_EFFECT)


def at_least(successes: int, count: int, chance: float) -> float:
    """The probability of so many successes or more."""
    return float(binom.sf(successes - 1, count, chance))


def cross_table(values: Sequence[Hashable], labels: Sequence[Hashable]) -> np.ndarray:
    """[values, labels]: how often each pair occurs."""
    return crosstab(values, labels).count


def _shuffled_tables(table: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """[shuffles, values, labels]: the tables that shuffling the labels would give."""
    if min(table.shape) < 2:
        return np.broadcast_to(table, (_SHUFFLES, *table.shape))
    return random_table.rvs(table.sum(1), table.sum(0), size=_SHUFFLES, random_state=rng)


def shuffle_test(
    tables: Sequence[np.ndarray], statistic: Callable[[np.ndarray], np.ndarray]
) -> tuple[float, float, float]:
    """The statistic summed over tables, its mean once labels are shuffled within each, and the p-value."""
    rng = np.random.default_rng(0)
    observed = np.sum([statistic(table) for table in tables])
    shuffled = np.sum([statistic(_shuffled_tables(table, rng)) for table in tables], axis=0)
    p_value = (1 + np.sum(shuffled >= observed - 1e-9)) / (1 + _SHUFFLES)
    return float(observed), float(shuffled.mean()), float(p_value)
