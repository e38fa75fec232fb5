"""Naming what a slider does to a digit: one property, several, or something local."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from capsnet.analysis.pose_shape import PROPERTIES, TINY, measure_shape, shape_tangents
from capsnet.trace import Array

__all__ = ["STOPS", "Change", "measure_change"]

# Where along a slider, from −1 to 1, its pictures are taken. The inner two are close, so that the change
# between them is nearly linear.
STOPS = np.array([-1, -0.3, 0.3, 1], np.float32)

FAINT = 0.1  # below this share of the ink changed, there is nothing to name
MOSTLY = 0.5
CLEAR_LEAD = 2  # times the runner-up's share

Kind = Literal["single", "mixed", "local", "faint"]


@dataclass(frozen=True, eq=False)
class Change:
    """What one slider does, averaged over several digits. The 6 are in the order of `PROPERTIES`."""

    effects: Array  # 6: the change in each property from one end to the other
    shares: Array  # 6: the same, weighed by the pixels that each changes; at most 1 in all
    explained: float  # the share of the pixels' change that the six together account for
    size: float  # ink added or removed from end to end, as a share of the digit's
    focus: Array  # x and y where the pixels change most, from −1 to 1 across the picture

    @property
    def ranked(self) -> list[str]:
        """The properties, largest share first."""
        return [list(PROPERTIES)[index] for index in np.argsort(-self.shares)]

    @property
    def kind(self) -> Kind:
        if self.size < FAINT:
            return "faint"
        if self.explained < MOSTLY:
            return "local"
        second, first = np.sort(self.shares)[-2:]
        return "single" if first >= max(MOSTLY, CLEAR_LEAD * second) else "mixed"

    @property
    def name(self) -> str:
        """A property, or "mixed", "local" or "faint"."""
        return self.ranked[0] if self.kind == "single" else self.kind

    @property
    def place(self) -> str:
        """The `focus` in words, such as "top left"."""
        column, row = np.digitize(self.focus, [-0.2, 0.2])
        return f"{('bottom', '', 'top')[row]} {('left', '', 'right')[column]}".strip() or "middle"


def measure_change(pictures: ArrayLike) -> Change:
    """From N digits, each drawn at the four `STOPS` of one slider: N×4×H×W."""
    low, lower_middle, upper_middle, high = np.moveaxis(np.asarray(pictures, np.float32), 1, 0)
    middle = (lower_middle + upper_middle) / 2
    effects = measure_shape(high) - measure_shape(low)  # N×6
    step = _blur(upper_middle - lower_middle).reshape(len(middle), -1, 1)  # N×pixels×1
    tangents = _blur(shape_tangents(middle)).reshape(*effects.shape, -1)  # N×6×pixels

    # Pixels make degrees comparable with widths. An effect whose sign differs between digits gets no share.
    gram = tangents @ tangents.mT
    weights = np.diagonal(gram, axis1=1, axis2=2).mean(axis=0)
    shares = weights * effects.mean(axis=0) ** 2 / ((weights * effects**2).mean(axis=0).sum() + TINY)

    fitted = tangents.mT @ np.linalg.solve(gram + TINY * np.eye(len(PROPERTIES)), tangents @ step)
    changed = np.abs(high - low).mean(axis=0)
    row, column = np.unravel_index(_blur(_blur(changed)).argmax(), changed.shape)
    height, width = changed.shape
    return Change(
        effects=effects.mean(axis=0),
        shares=shares,
        explained=float((fitted**2).sum() / ((step**2).sum() + TINY)),
        size=float(changed.sum() / (middle.mean(axis=0).sum() + TINY)),
        focus=np.array([(2 * column + 1) / width - 1, 1 - (2 * row + 1) / height], np.float32),
    )


def _blur(pictures: Array) -> Array:
    """Over 3×3 pixels, because a sharp edge does not move linearly."""
    rows, columns = (
        sum(np.eye(size, k=offset, dtype=np.float32) for offset in (-1, 0, 1)) / 3
        for size in pictures.shape[-2:]
    )
    return rows @ pictures @ columns
