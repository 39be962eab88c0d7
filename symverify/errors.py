"""The reasons for which work on a claim stops early, and the clock behind one of them."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class ShapeError(ValueError):
    """The shapes in an expression do not fit."""


class Unsupported(ValueError):
    """The input is meaningful, but outside what symverify handles."""


class OutOfTime(Exception):
    """The innermost `time_limit` has passed."""


_deadline: ContextVar[float] = ContextVar("deadline", default=math.inf)


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Make `check_time` raise after `seconds`, or sooner if an outer limit says so."""
    token = _deadline.set(min(_deadline.get(), time.monotonic() + seconds))
    try:
        yield
    finally:
        _deadline.reset(token)


def check_time() -> None:
    """Called from every loop that may run long. Polling works in any thread; signals do not."""
    if time.monotonic() > _deadline.get():
        raise OutOfTime
