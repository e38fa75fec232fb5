"""Squash (Eq. 1) and its gradient, for capsules laid out count × dimensions × batch."""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable


def squash(s: Tensor) -> Tensor:
    squared = (s * s).sum(dim=1, keepdim=True)
    return s * (squared.sqrt() / (1 + squared))


def squash_backward(s: Tensor, d_v: Tensor) -> Tensor:
    """v = s·f(‖s‖) with f(n) = n / (1 + n²), so d_s = f·d_v + s (s·d_v) f′(n) / n."""
    squared = (s * s).sum(dim=1, keepdim=True)
    length, spread = squared.sqrt(), 1 + squared
    along = (s * d_v).sum(dim=1, keepdim=True) / length.clamp_min(1e-18)  # 0 at s = 0
    return (d_v * (length / spread)).addcmul_(s, along * (1 - squared) / spread.square())


class SquashFunction(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, s: Tensor) -> Tensor:
        ctx.save_for_backward(s)
        return squash(s)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_v: Tensor) -> Tensor:
        return squash_backward(ctx.saved_tensors[0], d_v)
