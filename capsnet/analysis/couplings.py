"""Summaries of one image's coupling coefficients that make their movement visible."""

import numpy as np
from numpy.typing import NDArray

from capsnet.config import CapsNetConfig
from capsnet.trace import Array, Trace


def activities(trace: Trace) -> Array:
    """‖u_i‖ of each primary capsule."""
    return np.linalg.norm(trace.u, axis=-1)


def most_active(trace: Trace, count: int) -> NDArray[np.int64]:
    """The `count` longest primary capsules, longest first."""
    return np.argsort(-activities(trace), kind="stable")[:count]


def coupling_maps(trace: Trace, config: CapsNetConfig) -> Array:
    """R×J×rows×columns: at each place, the mean c_ij of its capsules, each weighted by its length.

    Silent capsules keep their equal shares, and would wash out a plain mean.
    """
    places = (config.primary_types, config.grid, config.grid)
    weights = activities(trace).reshape(places) + np.float32(1e-9)
    c = trace.c.reshape(len(trace.c), *places, config.classes)
    return np.einsum("rtyxj,tyx->rjyx", c, weights / weights.sum(axis=0))
