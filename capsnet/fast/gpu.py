"""The network in mixed precision, for a GPU.

The convolutions, nearly all of the work, go to cuDNN in bfloat16, which needs no loss scaling. Squash,
routing and the decoder stay in float32. Toom-Cook is not used: it would amplify bfloat16's rounding.
"""

import torch
from torch import Tensor, nn

from capsnet.model import CapsNet
from capsnet.routing import squash
from capsnet.rules import rule_of
from capsnet.stock import departure


class MixedPrecisionCapsNet(nn.Module):
    """Computes `model.forward` with the model's own float32 parameters."""

    def __init__(self, model: CapsNet) -> None:
        super().__init__()
        self.model = model

    def forward(
        self,
        images: Tensor,
        labels: Tensor | None = None,
        iterations: int | None = None,
        *,
        detach: bool = False,
    ) -> tuple[Tensor, Tensor]:
        model, config = self.model, self.model.config
        if departure(model):  # asked at every call: a hook may come at any time
            return model(images, labels, iterations, detach=detach)
        iterations = model.checked_iterations(images, iterations)
        with torch.autocast(images.device.type, dtype=torch.bfloat16):
            features = model.conv1(images).relu()
            maps = model.primary(features.contiguous(memory_format=torch.channels_last))
        by_type = maps.float().unflatten(1, (config.primary_types, config.primary_dim))
        u = squash(by_type.permute(0, 1, 3, 4, 2).flatten(1, 3))
        v = rule_of(config).route(model.votes(u), iterations, detach=detach)[-1].v
        return v, model.decode(v, labels)
