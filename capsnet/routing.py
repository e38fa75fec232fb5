"""Squash (Eq. 1) and routing by agreement (Procedure 1).

Shapes: B images, I primary capsules, J digit capsules, D numbers in a digit capsule.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor


class RoutingPass(NamedTuple):
    """One trip round the loop of Procedure 1."""

    b: Tensor  # B×I×J, the logits that this pass began with
    c: Tensor  # B×I×J, coupling coefficients
    s: Tensor  # B×J×D, weighted sums of votes
    v: Tensor  # B×J×D, digit capsules


def squash(s: Tensor) -> Tensor:
    """Eq. 1 over the last axis: keep the direction, and bring the length below 1."""
    length = torch.linalg.vector_norm(s, dim=-1, keepdim=True)
    return s * length / (1 + length**2)  # one ‖s‖ is cancelled, so s = 0 divides by nothing


def couple(b: Tensor) -> Tensor:
    """Eq. 3: each primary capsule i shares one unit of coupling among the digit capsules j."""
    return b.softmax(dim=2)


def route(
    u_hat: Tensor, iterations: int, *, detach: bool = False, coupling: Callable[[Tensor], Tensor] = couple
) -> list[RoutingPass]:
    """Procedure 1 on the votes `u_hat` (B×I×J×D). The last pass's `v` is the answer.

    With `detach`, gradients flow through the last pass alone. `coupling` replaces Eq. 3, for experiments.
    """
    passes = []
    b = u_hat.new_zeros(u_hat.shape[:3])  # line 2: every image starts afresh
    for iteration in range(1, iterations + 1):  # line 3
        is_last = iteration == iterations
        votes = u_hat.detach() if detach and not is_last else u_hat
        c = coupling(b)  # line 4
        s = torch.einsum("bij,bijd->bjd", c, votes)  # line 5, Eq. 2
        v = squash(s)  # line 6
        passes.append(RoutingPass(b, c, s, v))
        if not is_last:  # nothing would read the last update
            b = b + torch.einsum("bijd,bjd->bij", votes, v)  # line 7: agreement
    return passes
