"""TARSA's coherence layer (section 3.2), which weighs each node by its topics."""

from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, normalize, pad

from factkit.config.model import CoherenceConfig
from factkit.interfaces.aggregator import EvidenceCapsules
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
        return masked_softmax(self.w(H_e).squeeze(-1).float(), mask)  # Eq. 7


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
    """The evidence capsules u_i = [a_i; s_i]. A switch that is off gives uniform weights or identity.

    In the form `separate`, alpha scales a capsule's topics and beta its semantics, as the paper writes it.
    In the form `joint` their product scales all of it, and a fresh layer leaves the nodes as they are.
    """

    P: Tensor

    def __init__(self, node_width: int, topic_words: Tensor, config: CoherenceConfig) -> None:
        super().__init__()
        K, V = topic_words.shape
        self.width = K + node_width
        self.is_joint = config.form == "joint"
        # The topic encoder saves P itself.
        self.register_buffer("P", normalize(topic_words, dim=-1), persistent=False)
        self.tc_ee = TopicSelfAttention(K, config.heads) if config.tc_ee else None
        self.tc_ce = CoAttention(K, K, config.hidden) if config.tc_ce else None
        self.sti = CoAttention(config.hidden, node_width, config.hidden) if config.sti else None
        self.project_words = nn.Linear(V, config.hidden, bias=False) if config.sti else None
        if self.is_joint:
            self._start_uniform()

    @torch.no_grad()
    def _start_uniform(self) -> None:
        for attention in filter(None, (self.tc_ce, self.sti)):
            attention.w.weight.zero_()
        if self.tc_ce is not None:
            # F starts as the mixtures' similarity, and acts the same way whichever topic they share.
            # From a random start, each topic would have to learn alone that agreeing is good.
            nn.init.eye_(self.tc_ce.W_l.weight)
            self.tc_ce.W_c.weight.copy_(torch.randn_like(self.tc_ce.W_c.weight[:, :1]))
            self.tc_ce.W_e.weight.zero_()

    def forward(self, encoding: Encoding, t_c: Tensor, t_e: Tensor) -> EvidenceCapsules:
        """`t_c` [R, K] and `t_e` [R, N, K] are the topic mixtures of the claim and of each node."""
        mask = encoding.mask
        if self.is_joint:
            t_c, t_e = t_c.sqrt(), t_e.sqrt()  # Now of length 1, however many topics there are.
        H = _standardise(encoding.nodes)
        t_hat = t_e if self.tc_ee is None else self.tc_ee(t_e, mask)
        alpha = beta = mask / mask.sum(-1, keepdim=True)
        if self.tc_ce is not None:
            alpha = self.tc_ce(t_c[:, None], t_e, mask)
        if self.sti is not None and self.project_words is not None:
            P = self.project_words(self.P)[None]
            beta = self.sti(normalize(P, dim=-1) if self.is_joint else P, H, mask)
        activations = normalize(alpha * beta, p=1, dim=-1, eps=1e-30)
        if self.is_joint:
            poses, claim = torch.cat([t_hat, encoding.nodes], -1), torch.cat([t_c, encoding.claim], -1)
            # Times N, so that the mean capsule has one scale for any number of sentences.
            u = (activations * mask.sum(-1, keepdim=True))[..., None] * poses
        else:
            poses = torch.cat([t_hat := _standardise(t_hat), H], -1)
            claim = torch.cat([_standardise(t_c), _standardise(encoding.claim)], -1)
            u = torch.cat([alpha[..., None] * t_hat, beta[..., None] * H], -1)  # Eq. 8
        if (tokens := encoding.tokens) is not None:  # They stay as wide as the nodes.
            tokens = replace(tokens, states=pad(tokens.states, (t_c.shape[-1], 0)))
        return EvidenceCapsules(
            u,
            mask,
            claim,
            encoding.auxiliary,
            tokens,
            topical_weights=alpha,
            semantic_weights=beta,
            poses=poses,
            activations=activations,
        )


def _standardise(rows: Tensor) -> Tensor:
    return layer_norm(rows, rows.shape[-1:])
