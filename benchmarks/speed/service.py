"""`factkit serve` under load, and a streamed answer's delay. Run nothing else. It reads memory on Linux only.

python benchmarks/speed/service.py ANSWERS.jsonl [--model RUN] [--fast] [--set PATH=VALUE] [--count 64]

Each answer is cut to its first five sentences.
"""

import argparse
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import accumulate, count, cycle, islice
from pathlib import Path
from threading import Thread

import httpx
import numpy as np
from answers import five_sentence_answers

import factkit

CLIENTS = 8
WORDS_A_SECOND = 30
serial = count()


def fresh(records, number):
    """No two have the same context, so that no cache helps, and one that grows without bound shows."""
    for record in islice(cycle(records), number):
        yield record | {"context": [*record["context"], f"This is ticket {next(serial)}."]}


@contextmanager
def served(flags):
    command = [sys.executable, "-m", "factkit", "serve", "--port", "0", *flags]
    environment = {name: value for name, value in os.environ.items() if name != "FACTKIT_TOKEN"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as server:
        try:
            lines = []
            for line in server.stderr:
                if address := re.search(r"Serving on (\S+)", line):
                    break
                lines.append(line)
            else:
                sys.exit("".join(lines))
            Thread(target=server.stderr.read, daemon=True).start()  # A full pipe would stop the server.
            with httpx.Client(base_url=address[1], timeout=None, trust_env=False) as client:
                yield client
        finally:
            server.terminate()
            server.wait()


def load(client, records, clients):
    """Answers a second, and each request's seconds."""

    def timed(record):
        started = time.perf_counter()
        client.post("/answers", json=record).raise_for_status()
        return time.perf_counter() - started

    started = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        seconds = list(pool.map(timed, records))
    return len(seconds) / (time.perf_counter() - started), seconds


def megabytes(client):
    found = re.search(r"^process_resident_memory_bytes (\S+)", client.get("/metrics").text, re.MULTILINE)
    return float(found[1]) / 2**20 if found else float("nan")


def batch_rate(verifier, records):
    """As `verify --answers`, without its start."""
    started = time.perf_counter()
    return len(list(verifier.verify_answers(list(records)))) / (time.perf_counter() - started)


def stream_delays(verifier, record):
    """From when each sentence's last word was due to its verdict. Words come on a clock, as a model's do."""
    words = re.findall(r"\s*\S+", record["answer"])
    ends, started = list(accumulate(map(len, words))), time.perf_counter()

    def chunks():
        for number, word in enumerate(words):
            time.sleep(max(started + number / WORDS_A_SECOND - time.perf_counter(), 0))
            yield word

    for sentence in verifier.verify_stream(chunks(), record["context"], record["question"]):
        if not sentence["skipped"]:
            yield time.perf_counter() - started - np.searchsorted(ends, sentence["end"]) / WORDS_A_SECOND


def print_row(name, rate=None, seconds=()):
    times = [f"{value:.2f}" for value in np.percentile(seconds, [50, 95])] if seconds else ["", ""]
    print("|", " | ".join([name, *times, f"{rate:.2f}" if rate else ""]), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("answers", type=Path)
    parser.add_argument("--count", type=int, default=64, help="answers for each timing")
    parser.add_argument("--streams", type=int, default=10, help="answers to stream")
    parser.add_argument("--requests", type=int, default=2000, help="for the memory; 0 leaves that out")
    parser.add_argument("--model", default="default")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--fast", action="store_true")
    parser.add_argument("--set", action="append", default=[], dest="overrides")
    options = parser.parse_args()
    records = list(islice(five_sentence_answers(options.answers), options.count))
    print("| | Median seconds | 95th percentile | Answers a second |\n|---|---|---|---|")
    verifier = factkit.Verifier(
        model=options.model, device=options.device, fast=options.fast, overrides=options.overrides
    )
    batch_rate(verifier, fresh(records, 2))
    print_row("A batch file", in_batch := batch_rate(verifier, fresh(records, options.count)))
    delays = [
        delay for record in fresh(records, options.streams) for delay in stream_delays(verifier, record)
    ]
    print_row(f"A streamed sentence, at {WORDS_A_SECOND} words a second", seconds=delays)
    del verifier
    flags = ["--model", options.model, "--device", options.device, *["--fast"] * options.fast]
    with served([*flags, *(f"--set={change}" for change in options.overrides)]) as client:
        load(client, fresh(records, 2), 1)
        print_row("1 client", *load(client, fresh(records, options.count), 1))
        rate, seconds = load(client, fresh(records, options.count), CLIENTS)
        print_row(f"{CLIENTS} clients", rate, seconds)
        print(f"\n{CLIENTS} clients get {rate / in_batch:.0%} of a batch file's throughput.\n")
        step = options.requests // 5
        for done in range(step, options.requests + 1, step) if step else ():
            load(client, fresh(records, step), CLIENTS)
            print(f"After {done:,} more requests: {megabytes(client):.0f} MB", flush=True)
