"""Indexing a corpus, and `verify` on it one claim at a time, with the models loaded. Run nothing else.

python benchmarks/verify_speed.py CLAIMS.jsonl DOCS... [--count 60]
"""

import argparse
import os
import statistics
import tempfile
import time
from pathlib import Path

from harness import Rival, print_race, race

import factkit
from factkit.files import read_records

PIPELINES = {"--model rules": {"model": "rules"}, "the default": {}, "--fast": {"fast": True}}


def indexing(docs):
    run = factkit.load("default", device="cpu")

    def index():
        verifier = factkit.Verifier(docs, model=run)
        verifier.retriever.prepare(verifier.index)
        return verifier.index.summary["sentences"]

    return index


def verifying(docs, claims, options):
    verifier = factkit.Verifier(docs, device="cpu", **options)
    verifier.verify("The models warm up on this claim about England.")

    def timed(claim):
        started = time.perf_counter()
        verifier.verify(claim)
        return time.perf_counter() - started

    return lambda: list(map(timed, claims))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("claims", type=Path)
    parser.add_argument("docs", nargs="+")
    parser.add_argument("--count", type=int, default=60)
    parser.add_argument("--rounds", type=int, default=1)
    options = parser.parse_args()
    claims = [record["claim"] for _, record in read_records(options.claims)]
    claims = claims[:: max(len(claims) // options.count, 1)][: options.count]
    with tempfile.TemporaryDirectory() as os.environ["FACTKIT_CACHE"]:
        race([first := Rival("indexing", indexing, (options.docs,))], 1)
        print(f"{first.result:,} sentences indexed in {first.seconds:.0f} s and {first.megabytes:.0f} MB\n")
        rivals = [Rival(name, verifying, (options.docs, claims, own)) for name, own in PIPELINES.items()]
        race(rivals, options.rounds)
    latency = {
        "Median seconds": lambda rival: f"{statistics.median(rival.result):.2f}",
        "Slowest": lambda rival: f"{max(rival.result):.2f}",
    }
    print_race(rivals, len(claims), "Claims", **latency)
