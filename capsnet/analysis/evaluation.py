"""A model's pass over a set of digits, and the questions that it answers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray

from capsnet.data.digits import Digits
from capsnet.fast import Engine, accelerate
from capsnet.model import CapsNet
from capsnet.trace import Array

BATCH_SIZE = 128
Order = Literal["index", "worst", "unsure"]
Progress = Callable[[float], None]  # is told the share done, from 0 to 1


@dataclass(frozen=True, eq=False)
class Evaluation:
    labels: NDArray[np.int64]  # N
    v: Array  # N×J×D
    errors: Array  # N, squared error per pixel of the picture decoded from the label's capsule

    @cached_property
    def lengths(self) -> Array:
        return np.linalg.norm(self.v, axis=-1)

    @cached_property
    def predictions(self) -> NDArray[np.int64]:
        return self.lengths.argmax(axis=1)

    @property
    def accuracy(self) -> float:
        return float((self.predictions == self.labels).mean())

    @property
    def reconstruction_mse(self) -> float:
        return float(self.errors.mean())

    def confusion(self) -> NDArray[np.int64]:
        """Counts: a row for each label, a column for each prediction."""
        classes = self.v.shape[1]
        return np.bincount(self.labels * classes + self.predictions, minlength=classes**2).reshape(
            classes, -1
        )

    def select(
        self,
        *,
        label: int | None = None,
        prediction: int | None = None,
        mistakes: bool = False,
        order: Order = "index",
    ) -> NDArray[np.int64]:
        """Positions of the digits that match: in order, worst reconstructed first, or least sure first."""
        keep = self.predictions != self.labels if mistakes else np.ones(len(self.labels), bool)
        if label is not None:
            keep &= self.labels == label
        if prediction is not None:
            keep &= self.predictions == prediction
        chosen = np.flatnonzero(keep)
        if order == "index":
            return chosen
        rank = -self.errors if order == "worst" else self.lengths.max(axis=1)
        return chosen[np.argsort(rank[chosen], kind="stable")]


@torch.no_grad()
def evaluate(
    model: CapsNet, digits: Digits, *, engine: Engine = "auto", progress: Progress | None = None
) -> Evaluation:
    """Run `model`, on its own device, over all of `digits`."""
    return evaluate_with(accelerate(model, engine), digits.to(model.W.device), progress)


@torch.no_grad()
def evaluate_with(network: torch.nn.Module, digits: Digits, progress: Progress | None = None) -> Evaluation:
    """The same, for a caller that already holds an accelerated network."""
    capsules, errors = [], []
    for start in range(0, len(digits), BATCH_SIZE):
        batch = digits[start : start + BATCH_SIZE]
        images = batch.images
        v, reconstruction = network(images, batch.labels)
        capsules.append(v)
        errors.append(((reconstruction - images) ** 2).mean(dim=(1, 2, 3)))
        if progress:
            progress((start + len(batch)) / len(digits))
    return Evaluation(digits.labels.cpu().numpy(), *(torch.cat(t).cpu().numpy() for t in (capsules, errors)))
