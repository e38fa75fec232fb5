"""The fixed matrices that turn a 9-tap, stride-2 filter into a few elementwise products.

Even samples only ever meet even taps, and odd samples odd taps, so the filter is two stride-1 filters
added. Each is the transpose of a polynomial product, which n values at n points determine:

    outputs = to_outputs @ ((from_taps @ taps) * (from_samples @ samples))
"""

from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from capsnet.config import KERNEL, STRIDE

MAX_OUTPUTS = 6  # more would need more points, and each point costs float32 accuracy
POINTS = (0, 1, -1, 2, -2, 1 / 2, -1 / 2, 4, -1 / 4)  # and infinity


class Phase(NamedTuple):
    """The even, or the odd, half of the filter along one axis."""

    places: slice  # its samples, and its taps
    points: slice  # its points, among those of both halves
    from_samples: Tensor  # points × samples, square
    from_taps: Tensor  # points × taps
    to_outputs: Tensor  # outputs × points

    @property
    def size(self) -> int:
        return self.points.stop - self.points.start


@cache
def phases(outputs: int) -> tuple[Phase, ...]:
    """Both halves of a filter that gives `outputs` values: 10 and 9 points for 6 outputs."""
    halves = []
    first = 0
    for offset in range(STRIDE):
        taps = len(range(offset, KERNEL, STRIDE))
        size = outputs + taps - 1
        of_taps, of_outputs = _powers(size, taps), _powers(size, outputs)
        interpolate = np.linalg.inv(_powers(size, size))
        with torch.inference_mode(False):
            matrices = [
                torch.tensor(matrix, dtype=torch.float32, device="cpu").contiguous()
                for matrix in (interpolate.T, of_taps, of_outputs.T)
            ]
        halves.append(Phase(slice(offset, None, STRIDE), slice(first, first + size), *matrices))
        first += size
    return tuple(halves)


def _powers(points: int, terms: int) -> np.ndarray:
    """The matrix that evaluates a polynomial of `terms` coefficients at `points` points."""
    finite = np.vander(np.array(POINTS[: points - 1], dtype=float), terms, increasing=True)
    return np.vstack([finite, np.eye(terms)[-1]])  # at infinity only the leading coefficient counts
