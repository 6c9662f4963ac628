"""The figures of a sweep's finished runs."""

from collections.abc import Mapping
from functools import cache
from statistics import fmean, stdev
from typing import Any

import numpy as np

from factkit.experiments.sweeps import bootstrap
from factkit.experiments.sweeps.plan import Plan
from factkit.files import read_json
from factkit.inference.run_folder import RunFolder
from factkit.metrics import bootstrap_interval, by_dotted_name


class Scored:
    """One run's figures, with their resamples where those can be made."""

    def __init__(self, folder: RunFolder, plan: Plan, draw_counts: Any) -> None:
        stored = read_json(folder.metrics).get(plan.split, {})
        self.evidence = stored.get("evidence")
        self.figures = by_dotted_name(stored)
        outcomes = sorted(folder.read_outcomes(plan.split), key=lambda item: item["id"])
        self.examples = hash(tuple((item["id"], item["claim"], item["truth"]) for item in outcomes))
        self.resamples: dict[str, np.ndarray] = {}
        for metric in plan.metrics if outcomes else ():
            values = bootstrap.resampled(metric, outcomes, draw_counts(len(outcomes), 0))
            # A plugin's reader may mean something else by the name.
            if values is not None and np.isclose(values[0], self.figures.get(metric, np.nan)):
                self.resamples[metric] = values


def summarise(
    plan: Plan, finished: Mapping[str, list[int]], failures: list[dict[str, Any]]
) -> dict[str, Any]:
    """`finished` has the seeds of each variant that are done."""
    draw_counts = cache(bootstrap.draw_counts)
    runs = {
        variant.name: {
            seed: Scored(RunFolder(plan.run_path(variant, seed)), plan, draw_counts)
            for seed in finished[variant.name]
        }
        for variant in plan.variants
    }
    rows: list[dict[str, Any]] = [
        {
            "name": variant.name,
            "folder": str(plan.output / variant.folder),
            "seeds": finished[variant.name],
            "evidence": next((run.evidence for run in runs[variant.name].values()), None),
            "quoted": variant.quoted,
            "metrics": {
                metric: _figures(metric, runs[variant.name], runs[plan.reference])
                for metric in plan.metrics
                if runs[variant.name] and all(metric in run.figures for run in runs[variant.name].values())
            },
        }
        for variant in plan.variants
    ]
    for metric in plan.metrics:
        tested = [cell for row in rows if "p" in (cell := row["metrics"].get(metric, {}))]
        for cell, adjusted in zip(tested, bootstrap.holm([cell["p"] for cell in tested]), strict=True):
            cell["p_holm"] = adjusted
    heading = {"split": plan.split, "reference": plan.reference, "metrics": plan.metrics, "seeds": plan.seeds}
    return heading | {"variants": rows, "failures": failures}


def _figures(metric: str, runs: dict[int, Scored], reference: dict[int, Scored]) -> dict[str, Any]:
    values = [run.figures[metric] for run in runs.values()]
    figures = {"values": values, "mean": fmean(values), "std": stdev(values) if len(values) > 1 else None}
    if (own := _resampled(metric, list(runs.values()))) is None:
        return figures
    figures["interval"] = bootstrap_interval(own)
    both = [*runs.values(), *reference.values()]
    if reference and runs is not reference and _resampled(metric, both) is not None:
        differences = own - bootstrap.over_seeds([run.resamples[metric] for run in reference.values()])
        figures |= {
            "difference": float(differences[0]),
            "difference_interval": bootstrap_interval(differences),
            "p": bootstrap.p_value(differences),
        }
    return figures


def _resampled(metric: str, runs: list[Scored]) -> np.ndarray | None:
    """None unless all the runs were scored on the same examples."""
    if len({run.examples for run in runs}) > 1 or not all(metric in run.resamples for run in runs):
        return None
    return bootstrap.over_seeds([run.resamples[metric] for run in runs])
