"""NumPy's archives, such as Keras's mnist.npz. Nothing in one is unpickled."""

import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from capsnet.data import framing
from capsnet.data.arrays import GREY, MOST_BYTES, Arrays, Labelled, as_bytes, square_side
from capsnet.data.framing import Pixels
from capsnet.errors import CapsNetError

TRAIN = [("x_train", "y_train"), ("train_x", "train_y"), ("train_images", "train_labels")]
TEST = [("x_test", "y_test"), ("test_x", "test_y"), ("test_images", "test_labels")]
UNSPLIT = [("x", "y"), ("images", "labels"), ("data", "target")]


def read(path: Path) -> Arrays:
    try:
        with zipfile.ZipFile(path) as archive:
            members = {item.filename.lower().removesuffix(".npy"): item for item in archive.infolist()}
            train, test = (
                next(
                    (
                        [_array(archive, members[key]) for key in keys]
                        for keys in names
                        if {*keys} <= {*members}
                    ),
                    None,
                )
                for names in (TRAIN + UNSPLIT, TEST)
            )
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, MemoryError) as error:
        if "pickle" in str(error):
            raise CapsNetError(
                f"{path} holds pickled objects, which are never read: save plain arrays."
            ) from error
        raise CapsNetError(f"{path} is cut short, or is not a NumPy archive: fetch it again.") from error
    parts = [part for part in (train, test) if part]
    if not parts:
        held = ", ".join(list(members)[:8]) or "nothing"
        raise CapsNetError(
            f"{path} holds {held}: it needs x_train and y_train, and may have x_test and y_test."
        )
    greys = [_grey(_shaped(images, path)) for images, _ in parts]
    labelled = [_labelled(grey, labels, path) for (grey, _), (_, labels) in zip(greys, parts, strict=True)]
    notes = (GREY,) if any(had_colour for _, had_colour in greys) else ()
    return Arrays(path.parent, labelled[0], labelled[1] if labelled[1:] else None, notes)


def _array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> NDArray[Any]:
    if member.file_size > MOST_BYTES:
        raise CapsNetError(
            f"{archive.filename} holds an array of more than the limit of {MOST_BYTES:,} bytes."
        )
    with archive.open(member) as file:
        return np.lib.format.read_array(file, allow_pickle=False)


def _shaped(images: NDArray[Any], path: Path) -> Pixels:
    """N×H×W×C, from rows of pixels, or with the channels first, last or absent."""
    shape = "×".join(map(str, images.shape))
    if images.ndim == 2 and (side := square_side(images.shape[1])):
        images = images.reshape(-1, side, side)
    if images.ndim == 3:
        images = images[..., None]
    if images.ndim == 4 and images.shape[3] not in (1, 3):
        images = np.moveaxis(images, 1, 3)
    if (
        images.ndim != 4
        or images.shape[3] not in (1, 3)
        or not images.size
        or images.dtype.kind not in "buif"
    ):
        raise CapsNetError(f"The images in {path} are {shape} of {images.dtype}: they must be N×H×W numbers.")
    return as_bytes(images, path)


def _grey(images: Pixels) -> tuple[Pixels, bool]:
    """And whether that lost any colour."""
    if images.shape[3] == 1:
        return images[..., 0], False
    had_colour = any(framing.has_colour(Image.fromarray(image)) for image in images[: framing.SAMPLE])
    return np.stack([np.asarray(Image.fromarray(image).convert("L")) for image in images]), had_colour


def _labelled(images: Pixels, labels: NDArray[Any], path: Path) -> Labelled:
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    elif labels.ndim == 2 and np.isin(labels, (0, 1)).all() and ((labels == 1).sum(axis=1) == 1).all():
        labels = labels.argmax(axis=1)  # one-hot
    if labels.shape != (len(images),):
        shape = "×".join(map(str, labels.shape))
        raise CapsNetError(f"{path} holds {len(images):,} images, but its labels are {shape}: give one each.")
    if labels.dtype.kind in "SU":
        labels = labels.astype(str)
        return Labelled(images, labels.astype(np.int64) if np.char.isdecimal(labels).all() else labels, path)
    if labels.dtype.kind not in "buif" or not (
        np.isfinite(labels).all() and (labels == np.rint(labels)).all()
    ):
        raise CapsNetError(f"The labels in {path} must be whole numbers or names.")
    return Labelled(images, labels.astype(np.int64), path)
