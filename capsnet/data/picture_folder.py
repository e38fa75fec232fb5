"""A folder of pictures, with one subfolder for each class."""

import re
import unicodedata
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from capsnet.data.digits import Digits, Splits
from capsnet.data.framing import framed
from capsnet.data.picture_files import grey_pixels, read_picture
from capsnet.errors import CapsNetError

SUFFIXES = {".png", ".jpg", ".jpeg", ".jfif", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".heic", ".heif"}
SPLIT_NAMES = {"train": ("train", "training"), "test": ("test", "testing", "val", "valid", "validation")}
TEST_EVERY = 5  # where the folder does not set any aside, every fifth picture of a class is for testing
MOST_CLASSES, MOST_PICTURES = 256, 500_000
Listing = dict[str, list[Path]]


def read(folder: Path) -> Splits:
    """`folder/CLASS/picture`, or `folder/train/CLASS/picture` beside `folder/test/CLASS/picture`."""
    inside = {path.name.lower(): path for path in _visible(folder) if path.is_dir()}
    train, test = (next((inside[n] for n in names if n in inside), None) for names in SPLIT_NAMES.values())
    if train and any(path.is_dir() for path in _visible(train)):  # else "train" is a class, of vehicles
        training = _listing(train)
        training, testing = (training, _listing(test, 1)) if test else _set_aside(training)
    else:
        training, testing = _set_aside(_listing(folder))
    if strangers := testing.keys() - training.keys():
        raise CapsNetError(f"The class “{min(strangers)}” is in {test}, but has no folder in {train}.")
    names = tuple(training)
    return Splits(_decoded(training, names), _decoded(testing, names), names)


def _visible(folder: Path) -> list[Path]:
    """Its contents in counting order (2 before 10), without what file managers leave behind."""

    def counting_order(path: Path) -> str:
        return re.sub(r"\d+", lambda number: number[0].zfill(20), path.name.casefold())

    shown = (path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))
    return sorted(sorted(shown), key=counting_order)


def _listing(folder: Path, fewest: int = 2) -> Listing:
    classes = [path for path in _visible(folder) if path.is_dir()]
    if not fewest <= len(classes) <= MOST_CLASSES:
        raise CapsNetError(
            f"{folder} has {len(classes)} subfolders: put each class's pictures in one named after it "
            f"(2 to {MOST_CLASSES} classes), or put the four IDX files there."
        )
    listing = {}
    for path in classes:
        pictures = [file for file in _visible(path) if file.suffix.lower() in SUFFIXES]
        if not pictures:
            raise CapsNetError(f"{path} holds no pictures: put that class's pictures there, or remove it.")
        listing[unicodedata.normalize("NFC", path.name)] = pictures
    if sum(map(len, listing.values())) > MOST_PICTURES:
        raise CapsNetError(f"{folder} holds more than the limit of {MOST_PICTURES:,} pictures.")
    return listing


def _set_aside(listing: Listing) -> tuple[Listing, Listing]:
    for first, *others in listing.values():
        if not others:
            raise CapsNetError(
                f"{first.parent} holds one picture: a class needs one to learn and one to test."
            )
    training = {name: [p for n, p in enumerate(paths) if n % TEST_EVERY] for name, paths in listing.items()}
    return training, {name: paths[::TEST_EVERY] for name, paths in listing.items()}


def _decoded(listing: Listing, names: tuple[str, ...]) -> Digits:
    pixels = np.stack([_bright_on_dark(path) for paths in listing.values() for path in paths])
    labels = [names.index(name) for name, paths in listing.items() for _ in paths]
    # Mixed, because validation takes the last examples, and the app shows the first.
    order = torch.randperm(len(labels), generator=torch.Generator().manual_seed(0))
    return Digits(torch.from_numpy(pixels), torch.tensor(labels))[order]


def _bright_on_dark(path: Path) -> NDArray[np.uint8]:
    """Shifting an image fills its edge with black, so a light background is inverted."""
    try:
        grey = grey_pixels(read_picture(path))
    except CapsNetError as error:
        raise CapsNetError(f"Mend or remove {path}. {error}") from error
    return framed(grey)
