from random import Random

import numpy as np
import pytest
from pytest import approx

from factkit import VERDICTS, Example, Reader
from factkit.experiments.sweeps import bootstrap
from factkit.metrics import bootstrap_interval, by_dotted_name, harmonic_mean, wilson_interval

COUNTS = bootstrap.draw_counts(400, 0)


def accuracy(correct_by_seed):
    return bootstrap.over_seeds([COUNTS @ correct / 400 for correct in correct_by_seed])


def test_each_resample_equals_the_readers_metrics_on_those_examples():
    rng = Random(0)
    outcomes = [
        {
            "truth": rng.choice(VERDICTS),
            "label": rng.choice(VERDICTS),
            "gold": [rng.sample(["a:0", "a:1", "b:0"], rng.randint(1, 2))],
            "evidence": [{"id": key} for key in rng.sample(["a:0", "a:1", "b:0"], 2)],
            "probabilities": {},
        }
        for _ in range(60)
    ]
    counts = bootstrap.draw_counts(60, 0)[:3]
    for row, drawn in enumerate(counts):
        sample = [item for item, count in zip(outcomes, drawn, strict=True) for _ in range(int(count))]
        examples = [Example("", "", label=item["truth"], gold=item["gold"]) for item in sample]
        expected = by_dotted_name(Reader.create("jsonl").metrics(examples, sample))
        expected["harmonic_f1"] = harmonic_mean(expected["macro_precision"], expected["macro_recall"])
        for metric in expected.keys() - {"evidence_precision", "evidence_f1"}:
            assert bootstrap.resampled(metric, outcomes, counts)[row] == approx(expected[metric]), metric


def test_one_seed_gives_the_binomial_interval():
    assert bootstrap_interval(accuracy([np.arange(400) < 280])) == approx(
        wilson_interval(280, 400), abs=0.006
    )


def test_pairing_sees_a_gain_that_is_smaller_than_the_intervals():
    worse, better = accuracy([np.arange(400) < 280] * 3), accuracy([np.arange(400) < 290] * 3)
    assert bootstrap_interval(worse)[1] > better[0]
    assert bootstrap.p_value(better - worse) < 0.01


def test_a_gain_from_one_lucky_seed_is_not_significant():
    steady, lucky = (accuracy([np.arange(400) < n for n in seeds]) for seeds in ([280] * 3, [278, 279, 340]))
    assert (lucky - steady)[0] > 0.04 and bootstrap.p_value(lucky - steady) > 0.2


@pytest.mark.parametrize(("gain", "lowest", "highest"), [(0.0, 0, 0.05), (0.1, 0.8, 1)])
def test_how_often_a_difference_is_found(gain, lowest, highest):
    rng, found = np.random.default_rng(0), []
    for _ in range(100):
        ease = rng.beta(0.7, 0.3, 400)
        first, second = (accuracy(rng.random((3, 400)) < chance) for chance in (ease, ease - 1.2 * gain))
        found.append(bootstrap.p_value(first - second) < 0.05)
    assert lowest <= np.mean(found) <= highest


def test_holm():
    assert bootstrap.holm([0.04, 0.01, 0.03, 0.6]) == approx([0.09, 0.04, 0.09, 0.6])
    assert bootstrap.holm([]) == []
