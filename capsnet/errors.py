"""The one exception that users are meant to read."""

import math


class CapsNetError(Exception):
    """A problem the user can mend, told in one sentence. Commands print it without a traceback."""

    def __str__(self) -> str:
        return readable(super().__str__())


def readable(text: str) -> str:
    r"""`text`, fit to print or send: a byte of a file's name that is not UTF-8 is written like \xe9."""
    try:
        return text.encode(errors="surrogateescape").decode(errors="backslashreplace")
    except UnicodeEncodeError:  # half a UTF-16 pair, which Windows and JSON allow
        return text.encode(errors="backslashreplace").decode()


def require_range(name: str, value: object, low: float, high: float, *, whole: bool = False) -> None:
    """Refuse `value` unless it is a number from `low` to `high`."""
    kinds = (int,) if whole else (int, float)
    is_number = isinstance(value, kinds) and not isinstance(value, bool)
    if not (is_number and low <= value <= high):  # type: ignore[operator]
        kind = "a whole number" if whole else "a number"
        span = f"of at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
        raise CapsNetError(f"{name} must be {kind} {span}, not {value!r}.")


def require_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    """Refuse `value` unless it is one of `choices`."""
    if value not in choices:
        raise CapsNetError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")
