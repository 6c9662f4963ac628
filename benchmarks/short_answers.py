"""Checks dev claims as answers of one sentence, and prints how many true and how many other ones pass.

python benchmarks/short_answers.py [--fast] [--set KEY=VALUE ...]
"""

import argparse
from statistics import mean

from document_sets import CLAIMS, MIXED, LabelledSet, as_answer

import factkit


def dev_sets():
    symmetric = LabelledSet("other").records("fever_symmetric_dev")
    return {
        "mixed": MIXED.as_answers("dev"),
        "everyday": CLAIMS["everyday"].as_answers("dev"),
        "symmetric": [as_answer(record, record["evidence"]) for record in symmetric],
        "tables": CLAIMS["tables"].as_answers("dev"),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--fast", action="store_true")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    options = parser.parse_args()
    verifier = factkit.Verifier(model=factkit.load("default", fast=options.fast, overrides=options.set))
    for name, answers in dev_sets().items():
        passes = {"supported": [], "unsupported": []}
        for item in answers:
            result = verifier.verify_answer(item["answer"], item["context"])
            passes[item["label"]].append(result["label"] == "supported")
        true, other = map(mean, passes.values())
        print(f"{name}: {len(answers)} answers; {true:.2f} of the true pass, and {other:.2f} of the rest")
