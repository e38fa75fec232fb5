"""Labelled images that come as arrays, whichever kind of file held them."""

import math
import re
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from capsnet.data import framing
from capsnet.data.digits import SIZE, Digits, Splits, mnist
from capsnet.data.framing import Pixels
from capsnet.errors import CapsNetError

NAMES_FILE = "classes.txt"
MOST_BYTES = 1_000_000_000  # of pixels, in one file or one folder of pictures
MOST_CLASSES = 256
TEST_EVERY = 5  # where the data does not set any aside, every fifth picture of a class is for testing
SET_ASIDE = "The data has no test set, so every fifth picture of each class is set aside as one."
GREY = "Colour is thrown away: the network sees brightness alone."


class Labelled(NamedTuple):
    images: Pixels  # N×H×W
    labels: NDArray[Any]  # N whole numbers, or N names
    path: Path  # of the file that holds the labels


@dataclass(frozen=True)
class Arrays:
    folder: Path | None  # where the classes' names may be
    train: Labelled  # everything, if there is no split
    test: Labelled | None = None
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if len(self.values) > MOST_CLASSES:
            raise CapsNetError(
                f"{self.train.path} has {len(self.values):,} different labels: the limit is {MOST_CLASSES}."
            )
        if self.test and (unseen := set(self.test.labels.tolist()) - set(self.values.tolist())):
            raise CapsNetError(f"{self.test.path} has the label {min(unseen)}, which no training image has.")

    @cached_property
    def values(self) -> NDArray[Any]:
        """The labels, in the classes' order. Some sets count from 1."""
        return np.unique(self.train.labels)

    @property
    def class_names(self) -> tuple[str, ...]:
        if self.folder and (self.folder / NAMES_FILE).is_file() and self.values.dtype.kind != "U":
            return _class_names(self.folder / NAMES_FILE, self.values)
        return tuple(map(str, self.values.tolist()))

    def splits(self, side: int = SIZE, *, as_stored: bool = False) -> Splits:
        """For training. Images larger than MNIST's are scaled to `side`."""
        if len(self.values) < 2:
            raise CapsNetError(f"{self.train.path} has only one label: a network needs two classes or more.")
        side = side if max(self.train.images.shape[1:]) > SIZE else SIZE
        taken = partial(self.taken, side=side, turns=not as_stored, inverts=not as_stored)
        train, notes = taken(self.train)
        if self.test:
            return Splits(train, taken(self.test)[0], self.class_names, notes)
        aside = _every_fifth(train.labels)
        if not aside.any():
            raise CapsNetError(f"{self.train.path} has one picture a class: that leaves none to test on.")
        return Splits(mixed(train[~aside]), mixed(train[aside]), self.class_names, (*notes, SET_ASIDE))

    def taken(
        self, part: Labelled, side: int, *, turns: bool = True, inverts: bool = True
    ) -> tuple[Digits, tuple[str, ...]]:
        """A part as the network takes it, and what a user should know was done to it."""
        images, notes = part.images, [*self.notes]
        if turns and is_transposed(self.train):
            images = images.swapaxes(1, 2)
            notes.append("The images are stored transposed, as EMNIST's are, so they are turned upright.")
        if max(images.shape[1:]) > side:
            notes.append(shrunk(images.shape[2], images.shape[1], side))
        require_room(len(images), side, part.path)
        if inverts and framing.have_light_backgrounds(self.train.images):
            images = np.stack([framing.framed(image, side) for image in images])
            notes.append("Images with a light background are inverted: the network takes bright on dark.")
        elif images.shape[1:] != (side, side):
            images = np.stack([framing.fitted(image, 0, side) for image in images])
        labels = np.searchsorted(self.values, part.labels)
        return Digits(torch.tensor(np.ascontiguousarray(images)), torch.tensor(labels)), tuple(notes)


def is_transposed(part: Labelled) -> bool:
    """Digits tell by their look. Of anything else, only a file's name can say that it is EMNIST's."""
    images, labels = part.images[: framing.SAMPLE], part.labels[: framing.SAMPLE]
    digits = [digit for digit in range(10) if digit in labels.tolist()]
    if images.shape[1:] == (SIZE, SIZE) and len(digits) >= 5:
        known = mnist("test")
        ours, theirs = (
            _templates(known.pixels.numpy(), known.labels.numpy(), digits),
            _templates(images, labels, digits),
        )
        upright, transposed = (ours * theirs).sum(), (ours * theirs.swapaxes(1, 2)).sum()
        if max(upright, transposed) > 0.45 and abs(upright - transposed) > 0.3:
            return bool(transposed > upright)
    return bool(re.search("(?<![a-z])emnist", part.path.name, re.IGNORECASE))


def as_bytes(values: NDArray[Any], path: Path) -> Pixels:
    """Pixels from 0 to 255, or from 0 to 1."""
    if values.dtype == np.uint8 and values.max() > 1:
        return values
    lowest, highest = float(values.min()), float(values.max())
    if not 0 <= lowest <= highest <= 255:
        raise CapsNetError(
            f"The pixels in {path} run from {lowest:g} to {highest:g}: save them as 0 to 255, or 0 to 1."
        )
    scaled = values.astype(np.float32) * 255 if highest <= 1 else values
    return np.rint(scaled).astype(np.uint8)


def square_side(count: int) -> int | None:
    """The side of a picture of `count` pixels, if there is one."""
    return math.isqrt(count) if count >= 4 and math.isqrt(count) ** 2 == count else None


def mixed(digits: Digits) -> Digits:
    """In a fixed random order, because validation takes the last examples, and the app shows the first."""
    return digits[torch.randperm(len(digits), generator=torch.Generator().manual_seed(0))]


def shrunk(width: int, height: int, side: int) -> str:
    return f"The pictures are shrunk from {width}×{height} to fit {side}×{side}."


def require_room(count: int, side: int, path: Path) -> None:
    if count * side**2 > MOST_BYTES:
        raise CapsNetError(f"At {side}×{side}, {path} holds more than the limit of {MOST_BYTES:,} pixels.")


def _templates(images: Pixels, labels: NDArray[Any], digits: list[int]) -> NDArray[np.float64]:
    """How each digit's mean image differs from the others', of length 1 all together."""
    means = np.stack([images[labels == digit].mean(axis=0) for digit in digits])
    means -= means.mean(axis=0)
    return means / max(np.linalg.norm(means), 1e-9)


def _every_fifth(labels: torch.Tensor) -> torch.Tensor:
    """A mask. A class of one example keeps it for training."""
    aside = torch.zeros(len(labels), dtype=torch.bool)
    for label in labels.unique():
        positions = (labels == label).nonzero()[:, 0]
        aside[positions[::TEST_EVERY]] = len(positions) > 1
    return aside


def _class_names(path: Path, values: NDArray[Any]) -> tuple[str, ...]:
    try:
        names = tuple(filter(None, map(str.strip, path.read_text(encoding="utf-8-sig").splitlines())))
    except UnicodeDecodeError:
        raise CapsNetError(f"{path} is not UTF-8 text: save it as UTF-8.") from None
    if len(names) != len(values):
        raise CapsNetError(
            f"{path} names {len(names)} classes, but the labels have {len(values)}: give one a line."
        )
    return names
