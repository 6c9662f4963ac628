"""Running a checkpoint part of the way up, so that the layers above can be called one by one."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from factkit.files.cache import Store, code_digest, digest
from factkit_plugins.encoders.checkpoint import Checkpoint
from factkit_plugins.encoders.pair_tokenizer import Pair


@dataclass
class LayerCall:
    """A batch on its way up: hidden states [pairs, T, D], and the masks and positions that layers take."""

    hidden: Tensor
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def advance(self, layer: nn.Module) -> None:
        output = layer(self.hidden, *self.args, **self.kwargs)
        self.hidden = output[0] if isinstance(output, tuple) else output


class _Reached(Exception):
    pass


def run_up_to(checkpoint: Checkpoint, pairs: Sequence[Pair], depth: int) -> LayerCall:
    """Let the model do its own embedding and masking, and stop it at the door of layer `depth`."""
    calls = []

    def stop(_: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        calls.append(LayerCall(args[0], args[1:], kwargs))
        raise _Reached

    with checkpoint.layers[depth].register_forward_pre_hook(stop, with_kwargs=True), suppress(_Reached):
        checkpoint.model.base_model(**checkpoint.inputs(pairs))
    return calls[0]


class FrozenLayerCache:
    """The lowest `depth` layers' output on disk, by their weights, config and code, and a pair's tokens."""

    def __init__(self, checkpoint: Checkpoint, depth: int) -> None:
        self.checkpoint = checkpoint
        self.depth = depth
        upper = set(checkpoint.layers[depth:].parameters())
        weights = hashlib.sha256()
        for name, parameter in checkpoint.model.base_model.named_parameters():
            if parameter not in upper and not name.startswith("pooler"):
                weights.update(parameter.detach().cpu().numpy().data)
        self.store = Store(
            "frozen-layers",
            digest(weights.hexdigest(), checkpoint.model.config.to_dict(), depth, code_digest(type(self))),
        )

    @torch.no_grad()
    def run(self, pairs: Sequence[Pair]) -> LayerCall:
        keys = [hashlib.sha256(pair.tokens.tobytes()).hexdigest() for pair in pairs]
        stored = self.store.fill(keys, pairs, self._compute)
        call = run_up_to(self.checkpoint, pairs, 0)
        states = [
            torch.tensor(np.frombuffer(item, np.float32)).view(-1, call.hidden.shape[-1]) for item in stored
        ]
        call.hidden = pad_sequence(states, batch_first=True).to(call.hidden.device)
        return call

    def _compute(self, pairs: list[Pair]) -> list[bytes]:
        with torch.autocast(self.checkpoint.model.device.type, enabled=False):
            hidden = run_up_to(self.checkpoint, pairs, self.depth).hidden.cpu().numpy()
        return [states[: len(pair)].tobytes() for states, pair in zip(hidden, pairs, strict=True)]
