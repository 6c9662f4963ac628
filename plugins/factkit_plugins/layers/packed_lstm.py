"""An LSTM's recurrence and its gradient over unpadded sentences, to train on a CPU.

torch's kernel needs padding, and projects a word anew each time that it occurs. Its path for packed
sequences lets autograd record every step. This is 1.4 to 2 times as quick as padding, by the size of a batch.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable


class Packing:
    """N tokens in rows: every sentence's first, then every second, and so on. Longest sentence first."""

    def __init__(self, lengths: Sequence[int]) -> None:
        ends = torch.tensor(lengths)
        is_token = torch.arange(lengths[0])[:, None] < ends  # [T, S]
        self.step, self.sentence = is_token.nonzero(as_tuple=True)
        self.sizes: list[int] = is_token.sum(1).tolist()
        row = is_token.flatten().cumsum(0).view_as(is_token) - 1
        self.previous = row[self.step - 1, self.sentence][self.sizes[0] :]  # Of all but the first tokens.
        self.mirror = row[ends[self.sentence] - 1 - self.step, self.sentence]  # Reverses each sentence.


class Recurrence(torch.autograd.Function):
    """States [N, d] from the inputs' share of the gates [N, 4d], in torch's order: i, f, g, o."""

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, packing: Packing) -> Tensor:
        gates, transposed = inputs.clone(), weight.T.contiguous()
        cells, squashed, states = (gates.new_empty(len(gates), weight.shape[1]) for _ in range(3))
        parts = (gates, *gates.chunk(4, 1), cells, squashed, states)
        last = None
        for a, i, f, g, o, c, tanh_c, h in zip(*(part.split(packing.sizes) for part in parts), strict=True):
            if last:
                a.addmm_(last[0][: len(a)], transposed)
            candidate = g.contiguous().tanh()
            a.sigmoid_()  # One pass over whole rows is quicker than three over parts.
            torch.mul(i, g.copy_(candidate), out=c)
            if last:
                c.addcmul_(f, last[1][: len(a)])
            torch.mul(o, torch.tanh(c, out=tanh_c), out=h)
            last = h, c
        ctx.packing = packing
        ctx.save_for_backward(weight, gates, cells, squashed, states)
        return states

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, given: Tensor) -> tuple[Tensor, Tensor, None]:
        weight, gates, cells, tanh_c, states = ctx.saved_tensors
        sizes, previous, first = ctx.packing.sizes, ctx.packing.previous, ctx.packing.sizes[0]
        i, f, g, o = gates.chunk(4, 1)

        # All that does not depend on later steps, at once: how c moves with i, f and g, and h with o and c.
        d_gates = torch.addcmul(gates, gates, gates, value=-1)
        d_i, d_f, d_g, d_o = d_gates.chunk(4, 1)
        d_i.mul_(g)
        d_f[:first] = 0
        d_f[first:].mul_(cells.index_select(0, previous))
        torch.addcmul(i, i * g, g, value=-1, out=d_g)
        d_o.mul_(tanh_c)
        h_by_c = torch.addcmul(o, states, tanh_c, value=-1)

        d_states = given.clone(memory_format=torch.contiguous_format)
        d_ifg = d_gates.unflatten(1, (4, -1))[:, :3]
        steps = zip(*(part.split(sizes) for part in (d_gates, d_ifg, d_o, d_states, h_by_c, f)), strict=True)
        later = None
        for d_a, d_into_cell, d_output, d_h, slope, forget in reversed(list(steps)):
            if later:
                d_h[: len(later[0])].addmm_(later[0], weight)
            d_c = d_h * slope
            if later:
                d_c[: len(later[0])].addcmul_(later[1], later[2])
            d_into_cell.mul_(d_c[:, None])
            d_output.mul_(d_h)
            later = d_a, d_c, forget
        return d_gates, d_gates[first:].T @ states.index_select(0, previous), None
