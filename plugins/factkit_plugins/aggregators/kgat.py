"""KGAT (Liu et al. 2020)."""

from typing import Annotated

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn.functional import normalize, pad

from factkit import Aggregation, Aggregator, Encoding, Tokens
from factkit.modeling.masking import masked_mean, masked_softmax
from factkit_plugins.aggregators.gear import PerceptronAttention
from factkit_plugins.aggregators.pair import mix_verdicts

# Logarithms of empty kernels reach -23, which would saturate the softmaxes from the first step.
_FEATURE_SCALE = 0.1


class Kernels(nn.Module):
    """Gaussian kernel pooling: one kernel for exact matches, and the others evenly over [-1, 1]."""

    mu: Tensor
    sigma: Tensor

    def __init__(self, count: int) -> None:
        super().__init__()
        soft = count - 1
        centres = 1 - (2 * torch.arange(soft) + 1) / soft
        self.register_buffer("mu", pad(centres, (1, 0), value=1.0), persistent=False)
        self.register_buffer("sigma", pad(torch.full((soft,), 0.1), (1, 0), value=0.001), persistent=False)

    def forward(self, cosines: Tensor, groups: Tensor) -> Tensor:
        """Cosines [I, J], pooled within each of G groups of the J tokens [G, J], give [I, G, kernels]."""
        distances = (cosines.float()[..., None] - self.mu) / self.sigma
        # The floor keeps clear of denormal numbers, on which a CPU crawls.
        matches = groups.float() @ (-0.5 * distances.square()).clamp_min(-40).exp()
        return _FEATURE_SCALE * matches.clamp_min(1e-10).log()


@Aggregator.register("kgat")
class Kgat(Aggregator):
    """KGAT: kernels over token similarities select among nodes, and carry messages between them.

    With an encoder that gives no token states, each node and the claim count as one token.

    Args:
        kernels: Gaussian kernels over cosine similarity.
        hidden: The width of the perceptron that weighs a node's messages.
    """

    reads_tokens = True

    def __init__(self, kernels: Annotated[int, Field(ge=2)] = 21, hidden: PositiveInt = 128) -> None:
        super().__init__()
        self.hidden = hidden
        self.kernels = Kernels(kernels)
        self.select_node = nn.Linear(kernels, 1, bias=False)
        self.select_token = nn.Linear(kernels, 1, bias=False)

    def build(self, width: int, outputs: int) -> None:
        self.attention = PerceptronAttention(width, self.hidden)
        self.classifier = nn.Linear(2 * width, outputs)

    def forward(self, encoding: Encoding) -> Aggregation:
        z, mask = encoding.nodes, encoding.mask
        tokens = encoding.tokens or _as_tokens(encoding)
        # Row by row, since the kernels are the square of a row's tokens and padding would multiply that.
        rows = map(self._match, tokens.states, tokens.mask & mask[..., None], tokens.in_claim)
        importance, z_hat = (torch.stack(parts) for parts in zip(*rows, strict=True))
        beta = self.attention(z, z_hat, mask)
        v = torch.cat([z, (beta[..., None] * z_hat).sum(2)], -1)
        return mix_verdicts(self.classifier(v), importance, mask)

    def _match(self, states: Tensor, mask: Tensor, in_claim: Tensor) -> tuple[Tensor, Tensor]:
        """For one row: each node's importance [N], and the message to each node from each node [N, N, D]."""
        h, is_claim = states[mask], in_claim[mask]
        of_node = mask.nonzero()[:, 0] == torch.arange(len(mask), device=mask.device)[:, None]  # [N, tokens]
        # Half precision would round an empty kernel's floor to 0, and miss the exact matches.
        with torch.autocast(h.device.type, enabled=False):
            unit = normalize(h.float(), dim=-1)
            kernels = self.kernels(unit @ unit.T, torch.cat([of_node, of_node & ~is_claim]))
        to_node, to_evidence = kernels.chunk(2, 1)
        phi = masked_mean(to_evidence.transpose(0, 1), of_node & is_claim)
        is_padding = ~mask.any(-1, keepdim=True)  # A softmax over no token would be NaN.
        alpha = masked_softmax(self.select_token(to_node).permute(1, 2, 0), of_node | is_padding)
        return self.select_node(phi).squeeze(-1), alpha.to(h.dtype) @ h

    def start_from(self, weight: Tensor, bias: Tensor) -> bool:
        self.classifier.load_state_dict({"weight": pad(weight, (0, weight.shape[1])), "bias": bias})
        return True


def _as_tokens(encoding: Encoding) -> Tokens:
    states = torch.stack(torch.broadcast_tensors(encoding.nodes, encoding.claim[:, None]), 2)
    mask = encoding.mask[..., None].expand(-1, -1, 2)
    return Tokens(states, mask, mask & torch.tensor([False, True], device=mask.device))
