"""A sheet of paper on a table, which could pass for a bright, fat digit with the real one as its hole."""

import numpy as np
from scipy import ndimage

from capsnet.data.marks import Map, Mask, rim_of


def without_table(tone: Map) -> Map:
    """If a white sheet lies within the picture, its paper spread over all the rest."""
    bright = tone > np.quantile(tone, (0.02, 0.98)).mean()
    labels, _ = ndimage.label(bright)
    largest = labels == 1 + np.bincount(labels[bright], minlength=2)[1:].argmax()
    if rim_of(largest).mean() > 0.2 or not is_sheet(largest):
        return tone
    paper = ndimage.minimum_filter(ndimage.binary_fill_holes(largest), 7)
    return tone[tuple(ndimage.distance_transform_edt(~paper, return_distances=False, return_indices=True))]


def is_sheet(mask: Mask) -> bool:
    """Whether it is a broad rectangle at any angle."""
    points = np.argwhere(mask[::2, ::2])
    if len(points) < 100:
        return False
    angles = np.radians(np.arange(0, 180, 3))
    spans = np.ptp(points @ np.stack([np.cos(angles), np.sin(angles)]), axis=0).reshape(2, -1) + 1
    short, long = np.sort(spans[:, spans.prod(axis=0).argmin()])
    if short < 0.5 * long or len(points) < 0.75 * short * long:
        return False
    return bool(ndimage.binary_fill_holes(mask[::2, ::2]).sum() > 0.88 * short * long)
