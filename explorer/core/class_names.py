"""Class names cut to a length that every view has room for."""

import unicodedata
from functools import lru_cache
from itertools import accumulate

WIDEST = 16  # in Latin letters


def width_of(name: str) -> int:
    return sum(map(_letter_width, name))


@lru_cache(maxsize=16)
def short_names(names: tuple[str, ...]) -> list[str]:
    """A long name loses its middle. If that makes two alike, each also gets its class's number."""
    short = [_cut(name, WIDEST) for name in names]
    return [
        cut if short.count(cut) == 1 else f"{_cut(name, WIDEST - len(f' {number}'))} {number}"
        for number, (name, cut) in enumerate(zip(names, short, strict=True))
    ]


def _cut(name: str, width: int) -> str:
    name = unicodedata.normalize("NFC", name)
    if width_of(name) <= width:
        return name
    start = _start_of(name, width // 2)
    return f"{start}…{_start_of(name[::-1], width - width_of(start) - 1)[::-1]}"


def _start_of(letters: str, width: int) -> str:
    count = sum(total <= width for total in accumulate(map(_letter_width, letters)))
    return letters[:count]


def _letter_width(letter: str) -> int:
    return 2 if unicodedata.east_asian_width(letter) in ("W", "F") else 1
