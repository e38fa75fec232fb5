"""Reused memory. A fresh large tensor costs more in page faults than most operations on it."""

import math
import threading

import torch
from torch import Tensor


class Buffers:
    """Named float32 tensors with undefined contents. Asking for a name again reuses its memory."""

    def __init__(self) -> None:
        self._memory: dict[str, Tensor] = {}

    def __call__(self, name: str, *shape: int) -> Tensor:
        size = math.prod(shape)
        memory = self._memory.get(name)
        if memory is None or memory.numel() < size:
            with torch.inference_mode(False):  # or later training could not write to it
                memory = self._memory[name] = torch.empty(size, dtype=torch.float32, device="cpu")
        return memory[:size].view(shape)


class _Scratch(Buffers, threading.local):
    """Buffers of which every thread has its own."""


scratch = _Scratch()  # for values that live no longer than one job
