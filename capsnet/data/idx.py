"""A folder of IDX files, the format that MNIST comes in."""

import gzip
import math
import re
import struct
import zlib
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from capsnet.data.digits import SIZE, Digits, Splits
from capsnet.data.framing import fitted
from capsnet.errors import CapsNetError

PARTS = [(split, kind) for split in ("train", "t10k") for kind in ("images", "labels")]
USUAL_NAMES = [f"{split}-{kind}-idx{3 if kind == 'images' else 1}-ubyte.gz" for split, kind in PARTS]
NAME = re.compile(r"(?!\.)(.*?)(train|t10k|test)[-_](images|labels)[-_.]idx\d-ubyte(\.gz)?", re.IGNORECASE)
NAMES_FILE = "classes.txt"
MOST_BYTES = 1_000_000_000


def files_in(folder: Path) -> dict[tuple[str, str], Path]:
    """The IDX file of each part, here or one folder down (where unzipping, or torchvision, leaves them)."""
    found: dict[tuple[str, str], Path] = {}
    prefixes = set()
    for pattern in ("*-[uU][bB]*", "*/*-[uU][bB]*"):
        for path in sorted(folder.glob(pattern)) if len(found) < len(PARTS) else []:
            if path.is_file() and (match := NAME.fullmatch(path.name)):
                prefixes.add(match[1])
                found.setdefault(("train" if match[2].lower() == "train" else "t10k", match[3].lower()), path)
    if len(prefixes) > 1:
        raise CapsNetError(
            f"{folder} holds the IDX files of several data sets: give each a folder of its own."
        )
    return found


def read_folder(folder: Path) -> Splits:
    files = files_in(folder)
    if missing := [name for part, name in zip(PARTS, USUAL_NAMES, strict=True) if part not in files]:
        raise CapsNetError(f"{folder} lacks {' and '.join(missing)}: put them there, gzipped or not.")
    arrays = {part: read_file(path, 3 if part[1] == "images" else 1) for part, path in files.items()}
    values = np.unique(arrays["train", "labels"])  # some sets count their classes from 1
    if unseen := set(arrays["t10k", "labels"].tolist()) - set(values.tolist()):
        raise CapsNetError(
            f"{files['t10k', 'labels']} has the label {min(unseen)}, which no training image has."
        )
    splits = []
    for split in ("train", "t10k"):
        images, labels = arrays[split, "images"], arrays[split, "labels"]
        if len(images) != len(labels):
            raise CapsNetError(
                f"{files[split, 'images']} holds {len(images):,} images, "
                f"but {files[split, 'labels'].name} holds {len(labels):,} labels."
            )
        if images.shape[1:] != (SIZE, SIZE):
            images = np.stack([fitted(image, 0) for image in images])
        splits.append(Digits(torch.tensor(images), torch.tensor(np.searchsorted(values, labels))))
    return Splits(splits[0], splits[1], _class_names(folder / NAMES_FILE, values))


def is_emnist(path: Path) -> bool:
    """EMNIST's files hold each image transposed, and only their names tell."""
    return bool(re.search(r"(?<![a-z])emnist", path.name, re.IGNORECASE))


def read_file(path: Path, dimensions: int, most: int = MOST_BYTES) -> NDArray[np.uint8]:
    """The first `most` of its images or labels."""
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            magic, *shape = struct.unpack(f">{1 + dimensions}I", file.read(4 + 4 * dimensions))
            if magic != 0x800 + dimensions or not all(shape):
                kind = "images" if dimensions == 3 else "labels"
                raise CapsNetError(f"{path} is not an IDX file of {kind}, a byte each: fetch it again.")
            if math.prod(shape) > MOST_BYTES:
                raise CapsNetError(f"{path} holds more than the limit of {MOST_BYTES:,} pixels.")
            shape[0] = min(shape[0], most)
            return np.frombuffer(file.read(math.prod(shape)), np.uint8).reshape(shape)
    except (EOFError, ValueError, gzip.BadGzipFile, struct.error, zlib.error) as error:
        raise CapsNetError(f"{path} is cut short or damaged: fetch it again.") from error


def _class_names(path: Path, values: NDArray[np.uint8]) -> tuple[str, ...]:
    if not path.is_file():
        return tuple(map(str, values.tolist()))
    try:
        names = tuple(filter(None, map(str.strip, path.read_text(encoding="utf-8-sig").splitlines())))
    except UnicodeDecodeError:
        raise CapsNetError(f"{path} is not UTF-8 text: save it as UTF-8.") from None
    if len(names) != len(values):
        raise CapsNetError(
            f"{path} names {len(names)} classes, but the labels have {len(values)}: give one a line."
        )
    return names
