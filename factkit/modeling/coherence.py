"""TARSA's coherence layer (section 3.2), which weighs each node by its topics."""

from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, normalize, pad

from factkit.config.model import CoherenceConfig
from factkit.interfaces.encoder import Encoding
from factkit.modeling.masking import masked_softmax


class CoAttention(nn.Module):
    """Eq. 5-7: attention over N nodes, guided by q queries."""

    def __init__(self, query_width: int, node_width: int, hidden: int) -> None:
        super().__init__()
        self.W_l = nn.Linear(query_width, node_width, bias=False)
        self.W_e = nn.Linear(node_width, hidden, bias=False)
        self.W_c = nn.Linear(query_width, hidden, bias=False)
        self.w = nn.Linear(hidden, 1, bias=False)

    def forward(self, queries: Tensor, nodes: Tensor, mask: Tensor) -> Tensor:
        """[R, q, Q], [R, N, D] and [R, N] give weights [R, N]."""
        F = torch.tanh(self.W_l(queries) @ nodes.mT)  # Eq. 5
        H_e = torch.tanh(self.W_e(nodes) + F.mT @ self.W_c(queries))  # Eq. 6
        return masked_softmax(self.w(H_e).squeeze(-1), mask)  # Eq. 7


class TopicSelfAttention(nn.Module):
    """Eq. 4, with a residual: mixtures attend almost uniformly, which would make all rows alike."""

    def __init__(self, topics: int, heads: int) -> None:
        super().__init__()
        width = heads * -(-topics // heads)  # The next multiple of `heads`, so that any K works.
        self.project = nn.Linear(topics, width)
        self.multihead = nn.MultiheadAttention(width, heads, batch_first=True)
        self.restore = nn.Linear(width, topics)

    def forward(self, t_e: Tensor, mask: Tensor) -> Tensor:
        x = self.project(t_e)
        return t_e + self.restore(self.multihead(x, x, x, key_padding_mask=~mask, need_weights=False)[0])


class Coherence(nn.Module):
    """The evidence capsules u_i = [a_i; s_i]. A switch that is off gives uniform weights or identity."""

    P: Tensor

    def __init__(self, node_width: int, topic_words: Tensor, config: CoherenceConfig) -> None:
        super().__init__()
        K, V = topic_words.shape
        self.width = K + node_width
        # The topic encoder saves P itself.
        self.register_buffer("P", normalize(topic_words, dim=-1), persistent=False)
        self.tc_ee = TopicSelfAttention(K, config.heads) if config.tc_ee else None
        self.tc_ce = CoAttention(K, K, config.hidden) if config.tc_ce else None
        self.sti = CoAttention(config.hidden, node_width, config.hidden) if config.sti else None
        self.project_words = nn.Linear(V, config.hidden, bias=False) if config.sti else None

    def forward(self, encoding: Encoding, t_c: Tensor, t_e: Tensor) -> Encoding:
        """`t_c` [R, K] and `t_e` [R, N, K] are the topic mixtures of the claim and of each node."""
        mask = encoding.mask
        H = _standardise(encoding.nodes)
        alpha = beta = mask / mask.sum(-1, keepdim=True)
        t_hat = t_e if self.tc_ee is None else self.tc_ee(t_e, mask)
        if self.tc_ce is not None:
            alpha = self.tc_ce(t_c[:, None], t_e, mask)
        if self.sti is not None and self.project_words is not None:
            beta = self.sti(self.project_words(self.P)[None], H, mask)
        A = alpha[..., None] * _standardise(t_hat)  # Eq. 8
        S = beta[..., None] * H
        claim = torch.cat([_standardise(t_c), _standardise(encoding.claim)], -1)
        if (tokens := encoding.tokens) is not None:  # They stay as wide as the nodes.
            tokens = replace(tokens, states=pad(tokens.states, (t_c.shape[-1], 0)))
        return Encoding(torch.cat([A, S], -1), mask, claim, encoding.auxiliary, tokens, topical_weights=alpha)


def _standardise(rows: Tensor) -> Tensor:
    return layer_norm(rows, rows.shape[-1:])
