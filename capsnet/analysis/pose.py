"""Decoding poses that the network did not produce itself."""

import numpy as np
import torch
from numpy.typing import ArrayLike

from capsnet.model import CapsNet
from capsnet.trace import Array

FIGURE_4_OFFSETS = np.linspace(-0.25, 0.25, 11, dtype=np.float32)


@torch.no_grad()
def decode_poses(model: CapsNet, poses: ArrayLike, classes: ArrayLike) -> Array:
    """Pictures (…×H×W) of `poses` (…×D), each placed in its capsule of `classes` (one, or one for each)."""
    *shape, dim = np.shape(poses)
    flat = torch.tensor(np.asarray(poses, np.float32)).reshape(-1, 1, dim).to(model.W.device)
    labels = torch.tensor(np.broadcast_to(classes, shape).ravel(), dtype=torch.long, device=flat.device)
    pictures = model.decode(flat.expand(-1, model.config.classes, -1), labels)
    return pictures.cpu().numpy().reshape(*shape, *pictures.shape[2:])


def perturbations(model: CapsNet, pose: Array, capsule: int, offsets: Array = FIGURE_4_OFFSETS) -> Array:
    """The paper's Figure 4 (D×offsets×H×W): each dimension of `pose` moved alone."""
    moves = np.eye(len(pose), dtype=np.float32)[:, None, :] * offsets[None, :, None]
    return decode_poses(model, pose + moves, capsule)
