"""The tuned path: the same weights and the same results as `capsnet.model`, sooner."""

from typing import Literal

from torch import nn

from capsnet.errors import require_choice
from capsnet.fast.cpu import CpuCapsNet
from capsnet.fast.process import tune_process
from capsnet.model import CapsNet

__all__ = ["Engine", "accelerate", "choose_engine", "tune_process"]

Engine = Literal["auto", "fast", "plain"]


def choose_engine(model: CapsNet, engine: Engine = "auto") -> Literal["fast", "plain"]:
    """Settle "auto" by a fixed rule, never by timing, so that runs repeat."""
    require_choice("The engine", engine, ("auto", "fast", "plain"))
    return "fast" if engine != "plain" and model.W.device.type == "cpu" else "plain"


def accelerate(model: CapsNet, engine: Engine = "auto") -> nn.Module:
    """A module that is called like `model` and shares its parameters."""
    return CpuCapsNet(model) if choose_engine(model, engine) == "fast" else model
