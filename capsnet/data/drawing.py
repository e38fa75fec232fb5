"""Making a drawing look as MNIST's digits do."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from capsnet.errors import CapsNetError

FIELD = 28
BOX = 20
INK_THRESHOLD = 32  # of 255: anything fainter is a smudge, and does not widen the crop


def normalise_drawing(ink: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Crop bright ink on black, scale it to fit a 20×20 box, and centre its mass on 28×28."""
    rows, columns = np.nonzero(ink > INK_THRESHOLD)
    if not len(rows):
        raise CapsNetError("The drawing is empty: draw a digit first.")
    crop = Image.fromarray(ink[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1])
    width, height = (max(1, round(side * BOX / max(crop.size))) for side in crop.size)
    small = np.asarray(crop.convert("F").resize((width, height), Image.Resampling.HAMMING))
    small = (small * (255 / small.max())).round().astype(np.uint8)

    def corner(mass: NDArray[np.uint64]) -> int:
        centre = np.average(np.arange(len(mass)), weights=mass)
        return int(np.clip(round(FIELD / 2 - centre), 0, FIELD - len(mass)))

    top, left = corner(small.sum(axis=1)), corner(small.sum(axis=0))
    field = np.zeros((FIELD, FIELD), np.uint8)
    field[top : top + height, left : left + width] = small
    return field
