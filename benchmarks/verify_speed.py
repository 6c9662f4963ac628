"""`verify` with and without `--fast`, with the index and models loaded. Run nothing else.

python benchmarks/verify_speed.py CLAIMS.jsonl DOCS [--count 100] [--baseline PYTHON] [--singly]
"""

import argparse
import statistics
import time
from pathlib import Path

from harness import Rival, print_race, race

import factkit
from factkit.files import read_records


def verifying(docs, claims, options, singly):
    verifier = factkit.Verifier(docs, device="cpu", **options)
    verifier.verify("The models warm up on this claim about England.")

    def timed(batch):
        started = time.perf_counter()
        verifier.verify(batch)
        return time.perf_counter() - started

    return lambda: [timed(batch) for batch in (claims if singly else [claims])]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("claims", type=Path)
    parser.add_argument("docs")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--baseline", metavar="PYTHON", help="an interpreter with another factkit installed")
    parser.add_argument("--singly", action="store_true", help="one claim a call, as a person would ask")
    options = parser.parse_args()
    claims = [record["claim"] for _, record in read_records(options.claims)]
    claims = claims[:: max(len(claims) // options.count, 1)][: options.count]
    rivals = [
        Rival(name, verifying, (options.docs, claims, settings, options.singly))
        for name, settings in (("verify", {}), ("verify --fast", {"fast": True}))
    ]
    if options.baseline:
        rivals.insert(0, Rival("the baseline's verify", verifying, rivals[0].arguments, options.baseline))
    race(rivals, options.rounds)
    latency = {
        "Median seconds": lambda rival: f"{statistics.median(rival.result):.2f}",
        "Slowest": lambda rival: f"{max(rival.result):.2f}",
    }
    print_race(rivals, len(claims), "Claims", **(latency if options.singly else {}))
