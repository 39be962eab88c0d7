"""The search for a working precision that gives the digits wanted."""

import math
from collections.abc import Callable, Iterator

from flint import arb

from ..errors import check_time
from ..terms.reals import precision
from .interval import Interval, log2

Attempt = Callable[[int], Interval]  # bounds on one quantity, from a number of bits
NearZero = Callable[[], Interval | None]


def refinements(
    attempt: Attempt, known: Interval, digits: int, spare: int, near_zero: NearZero
) -> Iterator[tuple[Interval, bool]]:
    """Ever narrower bounds, each with whether it is narrow enough to be the last.

    `spare` bits cover mild cancellation. Once the value is within 10^−digits of zero, `near_zero`
    is asked what else is known. It returns None if the value is not zero, and the search goes on.
    """
    wanted = math.ceil(digits * math.log2(10)) + 2
    # For many digits, a quick first pass leaves something to report and shows what cancels.
    bits = wanted + spare if wanted < 400 else 64
    while True:
        with precision(bits + 64):
            known = known.meet(attempt(bits))
            least, width = abs(known).lo, known.width
            allowed = width * arb(2) ** wanted
        if allowed <= least:
            break
        yield known, False
        check_time()
        if least > 0 and known.is_finite():
            bits += math.ceil(log2(width) - log2(least)) + wanted + 8
        elif allowed <= 1 and (more := near_zero()):
            with precision(bits + 64):
                known = known.meet(more)
            break
        else:
            bits *= 2
    yield known, True
