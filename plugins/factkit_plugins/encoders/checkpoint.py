"""A Hugging Face checkpoint that reads pairs of texts."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from torch.utils.checkpoint import checkpoint

from factkit import FactkitError
from factkit.modeling.masking import masked_mean
from factkit_plugins.encoders.loading import load_pretrained, load_saved
from factkit_plugins.encoders.onednn import use_onednn
from factkit_plugins.encoders.pair_tokenizer import Pair, PairTokenizer
from factkit_plugins.encoders.shortcuts import use_shortcuts

# Small batches of like length stay in a CPU's cache; a GPU needs large ones to stay busy.
_TOKENS_PER_BATCH = {"cpu": 1024}
_TOKENS_PER_GPU_BATCH = 16384
_LAYER_LISTS = ("encoder.layer", "transformer.layer")


class Checkpoint(nn.Module):
    def __init__(self, model: Any, tokenizer: Any, max_length: int) -> None:
        super().__init__()
        self._shortcut = use_shortcuts(model)
        use_onednn(model)
        self.model = model.eval()
        self.tokenizer = tokenizer
        # RoBERTa spends two positions on padding.
        positions = getattr(model.config, "max_position_embeddings", max_length + 2) - 2
        self.tokenize = PairTokenizer(tokenizer, min(max_length, positions))

    @classmethod
    def pretrained(cls, name: str, max_length: int, classifier: bool, must_be_trained: bool = False) -> Self:
        """With `classifier`, the checkpoint's sequence classifier, which is new if it has none."""
        model, tokenizer, is_trained = load_pretrained(name, classifier)
        if must_be_trained and not is_trained:
            raise FactkitError(f"the checkpoint '{name}' has no trained classifier")
        return cls(model, tokenizer, max_length)

    @classmethod
    def from_saved(cls, folder: Path, max_length: int, classifier: bool) -> Self:
        """The layers alone; the run supplies their weights."""
        return cls(*load_saved(folder, classifier), max_length)

    def save(self, folder: Path) -> None:
        self.model.config.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    @property
    def layers(self) -> nn.ModuleList:
        modules = dict(self.model.base_model.named_modules())
        for name in _LAYER_LISTS:
            if name in modules:
                return modules[name]
        raise FactkitError(
            f"hops and frozen layers need a BERT-, RoBERTa-, DistilBERT- or DeBERTa-family checkpoint, "
            f"not '{self.model.config.model_type}'"
        )

    def freeze_below(self, trained_layers: int) -> int:
        """Freeze the embeddings and all but the top layers. Returns how many layers are frozen."""
        layers = self.layers
        frozen = max(len(layers) - trained_layers, 0)
        self.model.base_model.requires_grad_(False)
        for module in (*layers[frozen:], getattr(self.model.base_model, "pooler", None)):
            if module is not None:
                module.requires_grad_(True)
        return frozen

    def train(self, mode: bool = True) -> Self:
        """Frozen layers have no dropout, so that their output is the same whether cached or not."""
        super().train(mode)
        for module in self.model.modules():
            trains = [parameter.requires_grad for parameter in module.parameters()] if mode else []
            if trains and not any(trains):
                module.eval()
        return self

    def finish_all_tokens(self) -> None:
        """Without this, the last layer may give the first token alone."""
        if self._shortcut is not None:
            self._shortcut.remove()

    def recompute_layers(self) -> None:
        """Gradient checkpointing. It wraps each layer's `forward`, so layers can still be called singly."""
        for layer in self.layers:
            layer.forward = partial(checkpoint, layer.forward, use_reentrant=False)

    def batches(self, pairs: Sequence[Pair]) -> Iterator[list[int]]:
        """Positions in `pairs`, grouped by length so that little padding is computed."""
        budget = _TOKENS_PER_BATCH.get(self.model.device.type, _TOKENS_PER_GPU_BATCH)
        order = sorted(range(len(pairs)), key=lambda position: -len(pairs[position]))
        while order:
            longest = len(pairs[order[0]])
            batch = order[: max(budget // longest, 1)]
            if self.model.device.type == "cpu":
                batch = [position for position in batch if len(pairs[position]) >= 0.7 * longest]
            yield batch
            order = order[len(batch) :]

    def inputs(self, pairs: Sequence[Pair]) -> dict[str, Tensor]:
        inputs = {
            "input_ids": self.pad([pair.tokens[0] for pair in pairs], self.tokenizer.pad_token_id),
            "attention_mask": self.pad([np.ones(len(pair)) for pair in pairs]),
        }
        if getattr(self.model.config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = self.pad([pair.tokens[1] for pair in pairs])
        return inputs

    def pad(self, rows: Sequence[np.ndarray], value: int = 0) -> Tensor:
        tensors = [torch.as_tensor(row, dtype=torch.long) for row in rows]
        return pad_sequence(tensors, batch_first=True, padding_value=value).to(self.model.device)

    def logits(self, pairs: Sequence[Pair]) -> Tensor:
        """The classifier's scores, [pairs, labels]."""
        batches = list(self.batches(pairs))
        return in_order(
            [self.model(**self.inputs([pairs[i] for i in batch])).logits for batch in batches], batches
        )

    def logits_and_states(self, pairs: Sequence[Pair]) -> tuple[Tensor, Tensor]:
        """The scores, and [pairs, S] hidden states: of the first token, and pooled over the second text."""
        batches, logits, states = list(self.batches(pairs)), [], []
        for batch in batches:
            output = self.model(**self.inputs([pairs[i] for i in batch]), output_hidden_states=True)
            logits.append(output.logits)
            layers = getattr(output, "hidden_states", None) or output.decoder_hidden_states
            states.append(pool_states(layers, self.pad([pairs[i].tokens[2] for i in batch]).bool()))
        return in_order(logits, batches), in_order(states, batches)


def pool_states(layers: Sequence[Tensor], in_second: Tensor) -> Tensor:
    """Two thirds of the way up, a token still shows whether the other text has its like."""
    middle = layers[2 * (len(layers) - 1) // 3]
    return torch.cat([layers[-1][:, 0], masked_mean(middle, in_second)], -1)


def in_order(results: Sequence[Tensor], batches: Sequence[list[int]]) -> Tensor:
    """Join the results of `Checkpoint.batches` in the pairs' own order."""
    return torch.cat(list(results))[
        torch.tensor([position for batch in batches for position in batch]).argsort()
    ]
