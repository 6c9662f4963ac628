"""A pipeline's figures on the dev files of the four document sets, as `factkit evaluate` gives them.

python benchmarks/documents.py [--model default] [--set PATH=VALUE] [--fast] [--left-out FOLDER]

With --left-out, each set is checked by the weights that benchmarks/fit_decider.py fitted without it.
"""

import argparse
from statistics import fmean

from document_sets import DOCUMENTS

import factkit
from factkit.metrics import label_metrics

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("--model", default="default")
parser.add_argument("--set", action="append", default=[], dest="overrides")
parser.add_argument("--fast", action="store_true")
parser.add_argument("--left-out", metavar="FOLDER")
options = parser.parse_args()

figures, pooled = {}, []
for name, labelled in DOCUMENTS.items():
    weights = [f"decider.weights={options.left_out}/without-{name}.safetensors"] if options.left_out else []
    run = factkit.load(options.model, fast=options.fast, overrides=options.overrides + weights)
    verifier, examples = labelled.opened(run, "dev")
    verdicts = verifier.verify(
        [{**item.fields, "claim": item.claim} for item in examples], within=labelled.within
    )
    figures[name] = label_metrics(examples, verdicts)
    pooled += zip(examples, verdicts, strict=True)
keys = ("balanced_accuracy", "false_support")
figures["mean"] = {key: fmean(own[key] for own in figures.values()) for key in keys}
for name, own in figures.items():
    print(f"{name:10}", *(f"{key} {own[key]:.3f}" for key in keys))
print(f"pooled     calibration_error {label_metrics(*zip(*pooled, strict=True))['calibration_error']:.3f}")
