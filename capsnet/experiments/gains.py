"""How much comes from depth, from vector outputs and from routing: each by two networks that differ in it."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from capsnet.experiments.claims import errors_of
from capsnet.experiments.noise import between_errors
from capsnet.experiments.runs import Point

# The variant without it, and the variant with it.
INGREDIENTS = {
    "Depth": ("shallow", "dynamic"),
    "Vector outputs": ("dense", "uniform"),
    "Routing": ("uniform", "dynamic"),
}
_EFFECTS = {"ahead": "helps", "behind": "hurts", "level": "no clear effect"}


class Gain(NamedTuple):
    title: str
    before: float  # the mean error without it
    after: float
    effect: str


def gains(points: Sequence[Point], measure: str = "error") -> list[Gain]:
    found = []
    for title, variants in INGREDIENTS.items():
        before, after = (errors_of(points, variant, measure) for variant in variants)
        found.append(Gain(title, fmean(before), fmean(after), _EFFECTS[between_errors(after, before).side]))
    return found
