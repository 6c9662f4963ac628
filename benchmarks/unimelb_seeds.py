"""Train `arct-unimelb` over several seeds, and print the table of docs/unimelb.md."""

import argparse
import json
import sys
import time
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import factkit
from factkit.metrics import wilson_interval


def measure(variant: str, seed: int, overrides: list[str], output: Path) -> dict[str, Any]:
    folder = output / f"{variant}-{seed}"
    started = time.process_time()
    factkit.train(
        "arct-unimelb",
        folder,
        overrides=[f"seed={seed}", *overrides],
        variables={"variant": variant},
        resume=True,
    )
    print(f"{folder}: {time.process_time() - started:.0f} s of CPU", file=sys.stderr, flush=True)
    metrics, history = (json.loads((folder / name).read_bytes()) for name in ("metrics.json", "history.json"))
    return metrics | {"last": history[-1]["dev"]}


def summary(runs: list[dict[str, Any]], split: str) -> str:
    """Mean accuracy ± its deviation over seeds, and the 95% interval that the split's size allows."""
    if split not in runs[0]:
        return ""
    scores, count = [run[split]["accuracy"] for run in runs], runs[0][split]["count"]
    low, high = wilson_interval(round(fmean(scores) * count), count)
    spread = f" ± {stdev(scores):.3f}" if len(scores) > 1 else ""
    return f"{fmean(scores):.3f}{spread} ({low:.3f} to {high:.3f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variants", nargs="*", default=["test-system", "fuzzer"])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--set", action="append", default=[], metavar="PATH=VALUE")
    parser.add_argument("-o", "--output", type=Path, default=Path("runs/unimelb"))
    options = parser.parse_args()
    print("| Variant | Seeds | Dev, kept epoch | Dev, last epoch | Test |\n|---|---|---|---|---|")
    for variant in options.variants:
        runs = [measure(variant, seed, options.set, options.output) for seed in range(1, options.seeds + 1)]
        cells = " | ".join(summary(runs, split) for split in ("dev", "last", "test"))
        print(f"| `{variant}` | {len(runs)} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
