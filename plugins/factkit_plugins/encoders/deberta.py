"""DeBERTa-v2 and v3 score each token against 512 relative positions, of which T tokens use 2T at most."""

from typing import Any

from torch import Tensor, nn


def trim_relative_positions(model: nn.Module) -> None:
    """Give each attention layer only the positions that its batch can reach. The output is unchanged."""
    for module in model.modules():
        if hasattr(module, "pos_ebd_size"):
            module.register_forward_pre_hook(_trim, with_kwargs=True)


def _trim(attention: Any, args: tuple[Tensor, ...], kwargs: dict[str, Any]) -> tuple[Any, Any]:
    positions = kwargs["rel_embeddings"]
    middle = len(positions) // 2
    attention.pos_ebd_size = span = min(middle, args[0].shape[1])
    return args, {**kwargs, "rel_embeddings": positions[middle - span : middle + span]}
