"""The float64 error and time of equal forms of a formula, as one parameter is swept."""

import math
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import mpmath
import numpy as np

from ..language.statements import equal
from ..terms.names import plain
from .checks import with_rows
from .formula import Formula
from .function import NumpyFunction
from .precise import PreciseFunction

CHOSEN = "lambdify's choice"
_BITS = 80
_SECONDS = 0.01  # spent on timing each form


class Row(NamedTuple):
    errors: list[float]  # relative, in the Frobenius norm; infinite where a factorisation fails
    seconds: float  # of CPU time, for one call


@dataclass(frozen=True)
class StabilityReport:
    """`print` shows it as a Markdown table."""

    parameter: str
    sweep: list[float]
    forms: dict[str, Row]

    def table(self) -> list[list[str]]:
        """The rows as text, the header first."""
        rows = [["form", *(f"{self.parameter} = {value:g}" for value in self.sweep), "time"]]
        for name, (errors, seconds) in self.forms.items():
            cells = [f"{error:.0e}" if math.isfinite(error) else "fails" for error in errors]
            time = f"{1e6 * seconds:.0f} µs" if seconds < 1e-3 else f"{1e3 * seconds:.1f} ms"
            rows.append([name, *cells, time if math.isfinite(seconds) else "-"])
        return rows

    def __str__(self) -> str:
        rows = [[plain(cell).replace("|", r"\|") for cell in row] for row in self.table()]
        widths = [max(map(len, column)) for column in zip(*rows)]
        rows.insert(1, ["-" * width for width in widths])
        return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)

    def plot(self, axes: Any = None) -> Any:
        """Draw error against the parameter, on `axes` or a new figure, and return the figure.

        A cross at the top marks a value at which the form fails.
        """
        from matplotlib.figure import Figure

        axes = axes or Figure(figsize=(6.4, 3.4), layout="constrained").subplots()
        lines = []
        for index, (name, (errors, _)) in enumerate(self.forms.items()):
            shown = [max(error, 1e-17) if math.isfinite(error) else math.nan for error in errors]
            style = {"color": "black", "linestyle": ":"} if name == CHOSEN else {"marker": "o"}
            lines += axes.plot(self.sweep, shown, markersize=4, **style)
            failed = [value for value, error in zip(self.sweep, shown) if math.isnan(error)]
            top = [0.96 - 0.04 * index] * len(failed)
            place = axes.get_xaxis_transform()
            axes.plot(failed, top, "x", color=lines[-1].get_color(), transform=place)
        axes.set(xscale="log" if min(self.sweep) > 0 else "linear", yscale="log")
        axes.set_xlabel(self.parameter, parse_math=False)
        axes.set_ylabel("relative error in float64")
        for label in axes.legend(lines, list(self.forms), frameon=False).get_texts():
            label.set_parse_math(False)
        return axes.figure


def stability_report(
    values: Mapping[Any, Any], forms: Mapping[str, Any], parameter: Any, sweep: Iterable[float],
    assume: Any = (),
) -> StabilityReport:  # fmt: skip
    """Evaluate each of the named forms as it is written, with `parameter` at each value of `sweep`.

    `values` gives every other symbol its value. A last row shows the form that `lambdify` picks.
    Raises ValueError unless all the forms are proved equal.
    """
    from ..verification import verify

    sweep = [float(value) for value in sweep]
    if not forms or not sweep:
        raise ValueError("a stability report needs at least one form and one value to sweep")
    others = {symbol: value for symbol, value in values.items() if symbol != parameter}
    formulas = {name: Formula([parameter, *others], e, assume) for name, e in forms.items()}
    (first, formula), *_ = formulas.items()
    for name in list(forms)[1:]:
        for pair in zip(formula.flattened(forms[first]), formula.flattened(forms[name])):
            if (verdict := verify(equal(*pair), assume).verdict) != "proved":
                raise ValueError(
                    f"the forms {first!r} and {name!r} are not proved equal: {verdict}"
                )
    functions = {name: NumpyFunction(item, as_written=True) for name, item in formulas.items()}
    functions[CHOSEN] = NumpyFunction(formula)
    inputs = [(value, *others.values()) for value in sweep]
    with mpmath.workprec(_BITS):
        exact = [formula.flattened(PreciseFunction(formula)(*point)) for point in inputs]
        rows = {name: _row(f, formula, inputs, exact) for name, f in functions.items()}
    return StabilityReport(parameter.name, sweep, rows)


def _row(
    function: Callable[..., Any], formula: Formula, inputs: list[Any], exact: list[Any]
) -> Row:
    errors, seconds = [], math.inf
    for point, references in zip(inputs, exact):
        try:
            results = formula.flattened(function(*point))
        except np.linalg.LinAlgError:
            errors.append(math.inf)
        else:
            errors.append(max(map(_relative_error, results, references)))
            seconds = seconds if math.isfinite(seconds) else _time(function, point)
    return Row(errors, seconds)


def _relative_error(value: Any, reference: Any) -> float:
    exact = np.ravel(with_rows(reference))
    if not np.isfinite(value).all():
        return math.inf
    gap = mpmath.norm([float(x) - y for x, y in zip(np.ravel(value), exact)])
    return float(gap / (mpmath.norm(list(exact)) or 1))


def _time(function: Callable[..., Any], point: Any) -> float:
    start, calls = time.process_time(), 0
    while not calls or time.process_time() - start < _SECONDS:
        function(*point)
        calls += 1
    return (time.process_time() - start) / calls
