"""Whether one measured cost (an error rate, a time) is really below another."""

import math
import statistics
from collections.abc import Sequence
from typing import Literal, NamedTuple

QUANTILE = 0.975  # for an interval of 95%
TEST_DIGITS = 10_000  # test pairs are made of the same digits, so they count as no more


class Gap(NamedTuple):
    lead: float  # how far the first mean is below the second
    noise: float  # half the width of the lead's 95% interval

    @property
    def side(self) -> Literal["ahead", "behind", "level"]:
        """Of the first."""
        if abs(self.lead) <= self.noise:
            return "level"
        return "ahead" if self.lead > 0 else "behind"


def between_repeats(first: Sequence[float], second: Sequence[float], resolution: float = 0.0) -> Gap:
    """Student's t interval. Repeats that happen to tie are taken to spread by `resolution`."""
    from scipy.special import stdtrit  # slow to import

    variance = sum(max(statistics.stdev(values), resolution) ** 2 / len(values) for values in (first, second))
    t = float(stdtrit(len(first) + len(second) - 2, QUANTILE))
    return Gap(statistics.fmean(second) - statistics.fmean(first), t * math.sqrt(variance))


def between_errors(first: Sequence[float], second: Sequence[float]) -> Gap:
    """Test errors, one for each seed."""
    return between_repeats(first, second, resolution=1 / TEST_DIGITS)


def sampling_error(error: float) -> float:
    """Half the width of the 95% interval of one error rate on the test set."""
    return statistics.NormalDist().inv_cdf(QUANTILE) * math.sqrt(error * (1 - error) / TEST_DIGITS)
