"""The kinds of value that a link can hold, each with its strict reader."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from capsnet.config import CapsNetConfig

Limit = float | Callable[[CapsNetConfig], float]


@dataclass(frozen=True)
class Selection:
    default: Any
    read: Callable[[str, CapsNetConfig], Any]  # raises ValueError for text that it cannot take
    per_input: bool = False  # forgotten when the model or the input changes
    in_test_set: bool = False  # an index, which the size of the model's test set limits
    is_view: bool = False  # a change of it is an entry in the browser's history


def last_class(config: CapsNetConfig) -> int:
    return config.classes - 1


def number(
    default: Any, low: float, high: Limit, *, whole: bool = False, per_input: bool = False
) -> Selection:
    def read(text: str, config: CapsNetConfig) -> float:
        value = int(text) if whole else float(text)
        if not low <= value <= _resolve(high, config):
            raise ValueError(text)
        return value

    return Selection(default, read, per_input)


def example(default: int | None, *, per_input: bool = False) -> Selection:
    """An index in the model's own test set."""
    return replace(number(default, 0, math.inf, whole=True, per_input=per_input), in_test_set=True)


def numbers(each: Selection, most: Limit, *, per_input: bool = False) -> Selection:
    """Up to `most` values with commas between."""

    def read(text: str, config: CapsNetConfig) -> tuple[Any, ...]:
        parts = text.split(",")
        if len(parts) > _resolve(most, config):
            raise ValueError(text)
        return tuple(each.read(part, config) for part in parts)

    return Selection((), read, per_input)


def choice(*options: str) -> Selection:
    """One of `options`; the first by default."""
    return Selection(options[0], lambda text, _: options[options.index(text)])


def flag(*, per_input: bool = False) -> Selection:
    return Selection(False, lambda text, _: bool(("false", "true").index(text)), per_input)


def name() -> Selection:
    """Text that is only ever looked up in a list."""
    return Selection(None, lambda text, _: text)


def as_view(kind: Selection) -> Selection:
    """`kind`, as a choice of what to look at. Back undoes a change of it, but not a drag."""
    return replace(kind, is_view=True)


def _resolve(limit: Limit, config: CapsNetConfig) -> float:
    return limit(config) if callable(limit) else limit
