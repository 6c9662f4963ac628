"""What dynamic int8 would gain in speed, and change in the default's verdicts. Times are CPU seconds.

python benchmarks/speed/int8.py configs/contrasts/hard-dev.jsonl [--count 60]

The claims bring their evidence. Weights have a scale for each output, and inputs one for each batch.
"""

import argparse
import time
from itertools import islice
from pathlib import Path
from statistics import fmean

import torch
from torch import nn
from torch.ao.quantization import per_channel_dynamic_qconfig, quantize_dynamic

import factkit
from factkit.modeling.prediction import read_batch

# Each row keeps the layers of those above it. The layers that read a layer norm lose least.
LAYERS = {
    "fp32": (),
    "int8 after the layer norms": ("query_proj", "key_proj", "value_proj", "intermediate.dense"),
    "int8 throughout": ("output.dense",),
}


def quantise(model, endings):
    chosen = {
        name: layer
        for name, layer in model.named_modules()
        if isinstance(layer, nn.Linear) and name.removesuffix(".base_layer").endswith(endings)
    }
    for layer in chosen.values():
        layer.__class__ = nn.Linear  # PyTorch converts no subclass.
    quantize_dynamic(model, dict.fromkeys(chosen, per_channel_dynamic_qconfig), torch.qint8, inplace=True)


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("claims", type=Path)
parser.add_argument("--count", type=int, default=60)
options = parser.parse_args()
examples = list(islice(factkit.Reader.create("jsonl").read(options.claims), options.count))
model, first = factkit.load("default", device="cpu", overrides={"precision": "fp32"}).model, None
for name, endings in LAYERS.items():
    if endings:
        quantise(model, endings)
    started = time.process_time()
    labels = [reading.label for reading in read_batch(model, [example.query for example in examples])]
    seconds, first = time.process_time() - started, first or labels
    print(
        f"{name}: {seconds:.1f} s, same verdicts {fmean(map(str.__eq__, labels, first)):.0%}, "
        f"accuracy {fmean(map(str.__eq__, labels, (example.label for example in examples))):.3f}",
        flush=True,
    )
