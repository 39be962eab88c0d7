"""Why an integral has no enclosure."""

from collections.abc import Sequence
from typing import Any


class DensityError(ValueError):
    """The input is not a density: it is negative, undefined, zero or not integrable."""


class PrecisionError(ArithmeticError):
    """The digits were not reached in time. `enclosure` is the best one found, and still valid."""

    def __init__(self, message: str, enclosure: Any = None) -> None:
        super().__init__(message)
        self.enclosure = enclosure


class Flaw(Exception):
    """A fault in one integrand at one place. The caller knows the names of both."""

    complaint: str

    def __init__(self, index: int, place: Sequence[Any] = ()) -> None:
        super().__init__(index, place)
        self.index, self.place = index, list(place)

    def describe(self, labels: Sequence[str], variables: Sequence[Any]) -> str:
        """`labels` name the densities, which are the first integrands."""
        label = labels[self.index] if self.index < len(labels) else "the integrand"
        pairs = [(x, at) for x, at in zip(variables, self.place) if at is not None]
        place = ", ".join(f"{getattr(x, 'name', x)} = {_roughly(at)}" for x, at in pairs)
        return f"{label} {self.complaint}" + (f" near {place}" if place else "")


def _roughly(x: Any) -> str:
    if not abs(x) < 2**62:
        return "-oo" if x.mid() < 0 else "oo"
    return f"{float(x) if abs(x) > 1e-100 else 0:.6g}"


class Divergent(Flaw):
    complaint = "is not integrable"


class Negative(Flaw):
    complaint = "is negative"


class Undefined(Flaw):
    complaint = "is undefined or not real"


class Unreachable(Flaw):
    complaint = "holds an ODE whose solution blows up, or is too stiff to follow,"


class Vanishing(Flaw):
    complaint = "is zero everywhere in the range"


class Unbounded(Flaw):
    complaint = "cannot be bounded, and may not be integrable,"
