"""An autoencoder whose code is a list of fragments and where they go.

Shapes: B images of H×H pixels, K capsules, fragments of P×P pixels.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn

from capsnet.errors import CapsNetError, require_range

START_SPREAD = 1.3  # in the encoder's units: about 8 pixels of 28
BLOB_SOFTNESS = 5


@dataclass(frozen=True, kw_only=True)
class FragmentConfig:
    image_size: int = 28
    capsules: int = 12
    fragment_size: int = 9
    hidden: tuple[int, ...] = (384, 256)

    def __post_init__(self) -> None:
        require_range("The image size", self.image_size, 1, 128, whole=True)
        require_range("The number of capsules", self.capsules, 1, 64, whole=True)
        require_range("The size of a fragment", self.fragment_size, 1, self.image_size, whole=True)
        for width in self.hidden:
            require_range("The width of an encoder layer", width, 1, 8192, whole=True)


class FragmentAutoencoder(nn.Module):
    """Only the encoder is a neural network. The decoder just pastes, so the code has to mean position."""

    def __init__(self, config: FragmentConfig | None = None) -> None:
        super().__init__()
        self.config = config = config or FragmentConfig()
        widths = (config.image_size**2, *config.hidden, 3 * config.capsules)
        layers = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.ReLU())]
        self.encoder = nn.Sequential(*layers[:-1])
        with torch.no_grad():  # heaped in the middle, half of the capsules would fade out for good
            layers[-2].get_parameter("bias").view(-1, 3)[:, :2] = START_SPREAD * _sunflower(config.capsules)
        # Each fragment starts as a soft blob, which gives its position a slope to follow.
        offsets = _from_centre(config.fragment_size)
        blob = -(offsets[:, None] ** 2 + offsets**2) / BLOB_SOFTNESS
        self.logits = nn.Parameter(blob + 0.3 * torch.randn(config.capsules, *blob.shape))

    @property
    def fragments(self) -> Tensor:
        """K×P×P, from 0 to 1: the same for every image."""
        return self.logits.sigmoid()

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """The poses (B×K×3), and the picture that they make (B×1×H×H)."""
        poses = self.encode(images)
        return poses, self.decode(poses)

    def encode(self, images: Tensor) -> Tensor:
        """B×K×3: x and y, in pixels right of and below the image's centre, and an intensity from 0 to 1."""
        size = self.config.image_size
        if images.shape[1:] != (1, size, size):
            shape = "×".join(map(str, images.shape))
            raise CapsNetError(f"This model takes a batch of shape B×1×{size}×{size}, not {shape}.")
        code = self.encoder(images.flatten(1)).unflatten(1, (-1, 3))
        return torch.cat([size / 2 * (code[..., :2] / 2).tanh(), code[..., 2:].sigmoid()], dim=2)

    def place(self, poses: Tensor) -> Tensor:
        """B×K×H×H: each fragment alone, at its place and intensity."""
        x, y, intensity = poses.unbind(dim=2)
        brightened = intensity[..., None, None] * self.fragments  # B×K×P×P
        return self._spread(y) @ brightened @ self._spread(x).mT

    def decode(self, poses: Tensor) -> Tensor:
        """The image is the sum of the fragments, so it can pass 1 where they overlap."""
        return self.place(poses).sum(dim=1, keepdim=True)

    def _spread(self, position: Tensor) -> Tensor:
        """B×K×H×P: along one axis, each fragment pixel shared between the two image pixels nearest to it."""
        size, side = self.config.image_size, self.config.fragment_size
        apart = _from_centre(size + side - 1).to(position.device)  # every image pixel minus fragment pixel
        shares = (1 - (apart - position[..., None]).abs()).relu()
        return shares.unfold(-1, side, 1).flip(-1)


def _from_centre(size: int) -> Tensor:
    return torch.arange(size) - (size - 1) / 2


def _sunflower(count: int) -> Tensor:
    """count×2: points spread evenly over the unit disc."""
    steps = torch.arange(count) + 0.5
    return torch.view_as_real(torch.polar((steps / count).sqrt(), steps * math.pi * (3 - math.sqrt(5))))
