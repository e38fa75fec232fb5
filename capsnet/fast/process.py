"""Settings that reach the whole process, so only the project's own commands apply them."""

import ctypes
import platform

import torch

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
MEGABYTE = 2**20


def tune_process() -> None:
    """Prepare this process for training. Call it before any other work, so that new threads inherit it."""
    torch.set_flush_denormal(True)  # Adam's averages for an idle unit decay into slow, denormal numbers
    if platform.libc_ver()[0] == "glibc":
        # Keep freed gradients for the next step, instead of returning them and faulting them in again.
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, 32 * MEGABYTE)
        libc.mallopt(M_TRIM_THRESHOLD, 512 * MEGABYTE)
