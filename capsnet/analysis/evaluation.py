"""A model's pass over a set of digits, and the questions that it answers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray

from capsnet.cnn import CNN
from capsnet.data.digits import Digits
from capsnet.fast import Engine, accelerate
from capsnet.networks import Network
from capsnet.trace import Array

BATCH_SIZE = 128
Order = Literal["index", "worst", "unsure"]
Progress = Callable[[float], None]  # is told the share done, from 0 to 1


@dataclass(frozen=True, eq=False)
class Evaluation:
    labels: NDArray[np.int64]  # N, or N×2 for pairs
    v: Array  # N×J×D; a CNN's probabilities stand here as N×J×1
    errors: Array  # N, squared error per pixel of what each label's capsule decodes to; NaN with no decoder

    @cached_property
    def lengths(self) -> Array:
        return np.linalg.norm(self.v, axis=-1)

    @cached_property
    def predictions(self) -> NDArray[np.int64]:
        """Shaped as `labels`. For pairs, the two longest capsules, a right one in its label's place."""
        return answers(self.lengths, self.labels)

    @property
    def accuracy(self) -> float:
        """The share of digits found."""
        return float((self.predictions == self.labels).mean())

    @property
    def images_wrong(self) -> float:
        """The share of images that are not wholly right."""
        return len(self.select(mistakes=True)) / len(self.labels)

    @property
    def reconstruction_mse(self) -> float:
        return float(self.errors.mean())

    def confusion(self) -> NDArray[np.int64]:
        """Counts: a row for each label, a column for each prediction."""
        classes = self.v.shape[1]
        cells = (self.labels * classes + self.predictions).ravel()
        return np.bincount(cells, minlength=classes**2).reshape(classes, -1)

    def select(
        self,
        *,
        label: int | None = None,
        prediction: int | None = None,
        mistakes: bool = False,
        order: Order = "index",
    ) -> NDArray[np.int64]:
        """Positions of the digits that match: in order, worst reconstructed first, or least sure first.

        A pair matches if either of its digits does.
        """
        keep = self.predictions != self.labels if mistakes else np.ones(self.labels.shape, bool)
        if label is not None:
            keep &= self.labels == label
        if prediction is not None:
            keep &= self.predictions == prediction
        keep = keep.reshape(len(keep), -1)
        chosen = np.flatnonzero(keep.any(axis=1))
        if order == "index":
            return chosen
        rank = -self.errors if order == "worst" else np.sort(self.lengths)[:, -keep.shape[1]]
        return chosen[np.argsort(rank[chosen], kind="stable")]


def answers(lengths: Array, labels: NDArray[np.int64]) -> NDArray[np.int64]:
    """The longest capsule of each image (N×J); for `labels` of N×2, the longest two, in the labels' order."""
    if labels.ndim == 1:
        return lengths.argmax(axis=1)
    longest = np.argsort(-lengths, axis=1, kind="stable")[:, :2]
    crossed = (longest == labels[:, ::-1]).any(axis=1, keepdims=True)
    return np.where(crossed, longest[:, ::-1], longest)


@torch.no_grad()
def evaluate(
    model: Network, digits: Digits, *, engine: Engine = "auto", progress: Progress | None = None
) -> Evaluation:
    """Run `model`, on its own device, over all of `digits`."""
    return evaluate_with(accelerate(model, engine), digits.to(next(model.parameters()).device), progress)


@torch.no_grad()
def evaluate_with(network: torch.nn.Module, digits: Digits, progress: Progress | None = None) -> Evaluation:
    """The same, for a caller that already holds an accelerated network."""
    capsules, errors = [], []
    for start in range(0, len(digits), BATCH_SIZE):
        batch = digits[start : start + BATCH_SIZE]
        with _evaluating(network):
            v, error = _read_by_cnn(network, batch) if isinstance(network, CNN) else _read(network, batch)
        capsules.append(v)
        errors.append(error)
        if progress:
            progress((start + len(batch)) / len(digits))
    return Evaluation(digits.labels.cpu().numpy(), *(torch.cat(t).cpu().numpy() for t in (capsules, errors)))


@contextmanager
def _evaluating(network: torch.nn.Module) -> Iterator[None]:
    """Switch off dropout, a CNN's or a subclass's, and then give each layer its own mode back."""
    modes = {layer: layer.training for layer in network.modules()}
    network.eval()
    try:
        yield
    finally:
        for layer, mode in modes.items():
            layer.training = mode


def _read(network: torch.nn.Module, batch: Digits) -> tuple[torch.Tensor, torch.Tensor]:
    v, decoded = network(batch.images, batch.labels)
    if not decoded.numel():
        return v, v.new_full((len(v),), torch.nan)
    return v, ((decoded - batch.targets) ** 2).mean(dim=(1, 2, 3))


def _read_by_cnn(network: CNN, batch: Digits) -> tuple[torch.Tensor, torch.Tensor]:
    logits = network(batch.images)
    probabilities = logits.softmax(dim=1) if batch.labels.dim() == 1 else logits.sigmoid()
    return probabilities.unsqueeze(2), logits.new_full((len(logits),), torch.nan)
