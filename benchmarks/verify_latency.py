"""Seconds for one claim in `verify`, with the index and models loaded. Run nothing beside it.

python benchmarks/verify_latency.py CLAIMS.jsonl DOCS [--count 40]
"""

import argparse
import statistics
import time
from pathlib import Path

import torch

import factkit
from factkit.verification.claims import read_claims

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("claims", type=Path)
parser.add_argument("docs")
parser.add_argument("--count", type=int, default=40)
arguments = parser.parse_args()

warm_up, *claims = read_claims(arguments.claims)[: arguments.count + 1]
verifier = factkit.Verifier(arguments.docs, device="cpu")
verifier.verify(warm_up)
seconds = []
for claim in claims:
    started = time.perf_counter()
    verifier.verify(claim)
    seconds.append(time.perf_counter() - started)
sentences = verifier.index.summary["sentences"]
print(f"{sentences:,} sentences, {len(claims)} claims, {torch.get_num_threads()} threads")
print(f"median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s")
