"""CSV as Kaggle's data sets come: a row for each picture, with its label and its pixels."""

import csv
import gzip
import io
import math
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from capsnet.data.arrays import MOST_BYTES, Arrays, Labelled, as_bytes, square_side
from capsnet.errors import CapsNetError

SUFFIXES = (".csv", ".tsv", ".csv.gz", ".csv.zip")
LABEL = re.compile(r"labels?|class(es)?|target|y|digit|category|character|letter", re.IGNORECASE)
PIXEL = re.compile(r"(pixel|px|p)?[ _]?\d{1,6}([x_]\d{1,3})?", re.IGNORECASE)
ROW_NUMBER = re.compile(r"|#|(image|row)?[ _]?(id|index)|unnamed: 0", re.IGNORECASE)
NO_LABEL = {"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL"}  # "na" may be a syllable
FIRST_LINES = 50  # in which the separator and the table's width are found
LONGEST_LINE = 2_000_000  # characters: a picture of 256×256 in long decimals
Row = tuple[int, list[str]]  # its line in the file, and its cells
Columns = tuple[int, Sequence[int]]  # the label's, and the pixels' in reading order


class Unlabelled(CapsNetError):
    """Pixels alone, as in the test.csv of a Kaggle competition."""


def read(place: Path, files: list[Path]) -> Arrays:
    """One file; or, of a folder's, those that are named for training and for testing."""
    files = [path for path in files if "submission" not in path.name.lower()] or files
    train, test, validation = (_named(files, words) for words in ("train", "test|t10k", r"valid|val\b"))
    train = train or (files if len(files) == 1 else [])
    if len(train) != 1 or len(test) > 1:
        names = ", ".join(path.name for path in files[:6])
        raise CapsNetError(f"{place} holds several CSV files ({names}): name the one to read.")
    training, notes = read_file(train[0]), []
    for path in (path for path in test + validation[:1] if path != train[0]):
        try:
            return Arrays(train[0].parent, training, read_file(path))
        except Unlabelled:
            notes.append(f"{path.name} has no labels, so it is left out.")
    return Arrays(train[0].parent, training, notes=tuple(notes))


def read_file(path: Path) -> Labelled:
    try:
        with _opened(path) as file:
            return _parsed(_rows(io.TextIOWrapper(file, "utf-8-sig", newline=""), path), path)
    except UnicodeDecodeError:
        raise CapsNetError(f"{path} is not UTF-8 text: save it as “CSV UTF-8”.") from None
    except (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, csv.Error) as error:
        raise CapsNetError(f"{path} is cut short or damaged: fetch it again.") from error


def _named(files: list[Path], words: str) -> list[Path]:
    return [path for path in files if re.search(f"(?<![a-z])({words})", path.name.lower())]


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    if path.suffix.lower() != ".zip":
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            yield file
        return
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
        if len(names) != 1:
            raise CapsNetError(f"{path} holds {len(names)} files: unzip it, and name the folder.")
        with archive.open(names[0]) as file:
            yield file


def _rows(text: IO[str], path: Path) -> Iterator[Row]:
    """The table's rows: without titles above it, empty rows, or empty columns after it."""
    lines = iter(lambda: text.readline(LONGEST_LINE), "")
    first = list(islice(lines, FIRST_LINES))
    start = "".join(first)
    # Semicolons may part numbers that have decimal commas, so a comma is the later guess.
    separator = next((mark for mark in "\t;|," if start.count(mark) > len(start) / 200), " ")
    reader = csv.reader(chain(first, lines), delimiter=separator, skipinitialspace=True)
    has_begun = False
    for cells in reader:
        while cells and not cells[-1].strip():
            cells.pop()
        has_begun = has_begun or len(cells) >= 5
        if has_begun and cells and not (cells[0].startswith("# ") and len(cells) < 5):
            yield reader.line_num, cells
    if not has_begun:
        raise CapsNetError(f"{path} holds no table of pictures: each row needs a label and the pixels.")


def _parsed(rows: Iterator[Row], path: Path) -> Labelled:
    first = list(islice(rows, FIRST_LINES))
    header = first.pop(0)[1] if _is_header(first[0][1]) else None
    if not first:
        raise CapsNetError(f"{path} holds a header, but no pictures.")
    width = len(first[0][1])
    if header and len(header) == width - 1:  # R leaves its row numbers unnamed
        header = ["", *header]
    width = len(header) if header else width
    whole = [cells for _, cells in first if len(cells) == width]
    label, span = _columns_by_name(header or []) or _columns(header, whole, width, path)
    pixels_in = itemgetter(*span)
    labels, pixels = [], []
    for line, cells in chain(first, rows):
        if cells == header:  # files that were joined
            continue
        if len(cells) != width:
            raise CapsNetError(
                f"Line {line} of {path} has {len(cells):,} values, where {width:,} are expected."
            )
        if cells[label].strip() in NO_LABEL:
            raise CapsNetError(f"Line {line} of {path} has no label.")
        labels.append(cells[label])
        pixels.append(_pixels(pixels_in(cells), f"Line {line} of {path}"))
        if len(pixels) * width > MOST_BYTES:
            raise CapsNetError(f"{path} holds more than the limit of {MOST_BYTES:,} pixels.")
    side = math.isqrt(len(span))
    return Labelled(as_bytes(np.stack(pixels), path).reshape(-1, side, side), _labels(labels), path)


def _is_header(cells: list[str]) -> bool:
    """Of names, or of the columns' numbers, as pandas writes it."""
    numbers = [number for number in map(_number, cells) if number is not None]
    return len(numbers) < len(cells) / 2 or (np.diff(numbers) == 1).sum() >= max(3, len(numbers) - 2)


def _columns_by_name(header: list[str]) -> Columns | None:
    """Where the header names the label and numbers the pixels, they may stand in any order, among others."""
    labels = [column for column, name in enumerate(header) if LABEL.fullmatch(name.strip())]
    places = {
        column: [int(number) for number in re.findall(r"\d+", name)]
        for column, name in enumerate(header)
        if PIXEL.fullmatch(name.strip())
    }
    if len(labels) != 1 or not square_side(len(places)):
        return None
    return labels[0], sorted(places, key=places.__getitem__)


def _columns(header: list[str] | None, rows: list[list[str]], width: int, path: Path) -> Columns:
    """Where the label is, and the pixels. The rows may be numbered in a column before both."""
    if header:
        is_numbered = bool(ROW_NUMBER.fullmatch(header[0].strip()))
    else:
        is_numbered = bool(square_side(width - 2)) and len({cells[0] for cells in rows}) == len(rows)
    first, last = int(is_numbered), width - 1
    if not square_side(last - first):
        if square_side(width - first):
            raise Unlabelled(
                f"{path} has pixels but no labels: put each picture's label in the first column."
            )
        raise CapsNetError(
            f"{path} has {width:,} columns: a row must be a label and the pixels of a square grey picture, "
            "such as 1 + 784."
        )
    named = [column for column in (first, last) if header and LABEL.fullmatch(header[column].strip())]
    # Otherwise the label is first, unless only the last column varies as labels do: a corner is mostly blank.
    is_blank = [len({cells[column] for cells in rows}) == 1 for column in (first, last)]
    is_last = named == [last] or (not named and is_blank == [True, False] and _is_last(rows, first))
    return (last, range(first, last)) if is_last else (first, range(first + 1, width))


def _is_last(rows: list[list[str]], first: int) -> bool:
    """A file sorted by class also begins with one label: but then its neighbour, a pixel, differs from it."""
    return all(_number(cells[first]) == _number(cells[first + 1]) for cells in rows)


def _pixels(cells: Sequence[str], where: str) -> NDArray[np.float16]:
    """Half precision holds every byte exactly, and every share of 255 closely enough."""
    try:
        return np.fromiter(map(_pixel, cells), np.float16, len(cells))
    except ValueError as error:
        raise CapsNetError(
            f"{where} has “{str(error)[:20]}” for a pixel: it must be a number from 0 to 255."
        ) from None


@lru_cache(maxsize=4096)
def _pixel(cell: str) -> float:
    value = _number(cell)
    if value is None or not 0 <= value <= 255:
        raise ValueError(cell.strip())
    return value


def _number(cell: str) -> float | None:
    with suppress(ValueError):
        return float(cell.replace(",", "."))
    return None


def _labels(cells: list[str]) -> NDArray[Any]:
    """Whole numbers if all are, however they were spelled; or else names."""
    names = [unicodedata.normalize("NFC", cell.strip()) for cell in cells]
    numbers = [_number(name) for name in names]
    if all(number is not None and number.is_integer() and abs(number) < 2**53 for number in numbers):
        return np.array(numbers).astype(np.int64)
    return np.array(names)
