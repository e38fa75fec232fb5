"""Matrix products on one core, by whichever library suits this processor.

PyTorch multiplies with MKL, which is not tuned for AMD's processors. NumPy's OpenBLAS has AVX-512 kernels for
small matrices, which read their operands where they lie and never start threads. So on an AMD processor with
AVX-512 a product is cut into small blocks, and NumPy loops over them. Elsewhere PyTorch does it whole.
"""

import os
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

# OpenBLAS's conditions for its small kernels
AVX512_CORE_TYPES = ("skylakex", "cooperlake", "sapphirerapids")
MAX_MULTIPLICATIONS = 1_000_000
MAX_TRANSPOSED_RESULTS = 1200  # when the right operand is stored by columns

VECTOR = 16  # floats in a register
PANEL_FLOATS = 8192  # of the right operand, to stay in the first-level cache


def _suits_openblas() -> bool:
    blas = np.show_config(mode="dicts").get("Build Dependencies", {}).get("blas", {})
    has: dict[str, object] = getattr(torch.cpu, "get_capabilities", dict)()  # older PyTorch does not say
    is_amd = has.get("sse4a")  # an extension that Intel never took up
    core_type = os.environ.get("OPENBLAS_CORETYPE")  # overrides what OpenBLAS detects
    if core_type and core_type.lower() not in AVX512_CORE_TYPES:
        return False
    return bool(is_amd and has.get("avx512_vl") and "openblas" in blas.get("name", ""))


IN_BLOCKS = _suits_openblas()


def matmul(left: Tensor, right: Tensor, out: Tensor) -> Tensor:
    """`left @ right` into `out`, without autograd. Each is a matrix or a stack of them."""
    block = IN_BLOCKS and _block(*left.shape[-2:], right.shape[-1], right.stride(-1) != 1)
    if block:
        _in_blocks(left.numpy(), right.numpy(), out.numpy(), *block)
        return out
    if out.dim() == 2:
        return torch.mm(left, right, out=out)
    return torch.bmm(left.expand(len(out), -1, -1), right.expand(len(out), -1, -1), out=out)


@np.errstate(all="ignore")  # like PyTorch, pass infinities and NaN on in silence
def _in_blocks(left: np.ndarray, right: np.ndarray, out: np.ndarray, height: int, width: int) -> None:
    """Splitting an axis never copies, so these are all views."""
    down, across = out.shape[-2] // height, out.shape[-1] // width
    np.matmul(
        left.reshape(*left.shape[:-2], 1, down, height, -1),
        right.reshape(*right.shape[:-2], 1, -1, across, width).swapaxes(-2, -4).swapaxes(-2, -3),
        out=out.reshape(*out.shape[:-2], down, height, across, width).swapaxes(-2, -4).swapaxes(-2, -3),
    )


@lru_cache(maxsize=1024)
def _block(rows: int, depth: int, columns: int, transposed: bool) -> tuple[int, int] | None:
    """The height and width of equal blocks that fill the result, unless they would be too thin to be fast."""
    widest = max(4 * VECTOR, 0 if transposed else PANEL_FLOATS // depth)
    width = columns if columns <= widest else _largest_divisor(columns, widest, VECTOR)
    results = min(MAX_MULTIPLICATIONS // depth, MAX_TRANSPOSED_RESULTS if transposed else rows * columns)
    height = _largest_divisor(rows, results // max(1, width))
    return (height, width) if height >= 4 and width >= VECTOR else None


def _largest_divisor(number: int, limit: int, unit: int = 1) -> int:
    """Among the multiples of `unit` up to `limit`; 0 if there is none."""
    return max((k for k in range(unit, min(number, limit) + 1, unit) if number % k == 0), default=0)
