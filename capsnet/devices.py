"""Choosing where to compute."""

import re

import torch

from capsnet.errors import CapsNetError


def choose_device(name: str = "auto") -> torch.device:
    """The device called `name`; for "auto", the first there is of CUDA, MPS and the CPU."""
    counts = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available()), "cpu": 1}
    if name == "auto":
        return torch.device(next(kind for kind, count in counts.items() if count))
    if not re.fullmatch(r"cpu|mps|cuda(:(0|[1-9]\d?))?", name):
        raise CapsNetError(f"The device must be auto, cpu, mps, cuda or cuda:N, not {name!r}.")
    device = torch.device(name)
    if (device.index or 0) >= counts[device.type]:
        raise CapsNetError(f"PyTorch finds no {name} device on this machine: use --device cpu.")
    return device
