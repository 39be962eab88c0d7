"""Derivatives of formulas."""

from collections.abc import Callable

from . import formula as fm
from .formula import HALF, ONE, PI, ZERO, Formula

_SLOPES: dict[str, Callable[[Formula], Formula]] = {
    "exp": fm.exp,
    "log": lambda g: fm.power(g, -1),
    "sin": fm.cos,
    "cos": lambda g: -fm.sin(g),
    "atan": lambda g: fm.power(ONE + fm.power(g, 2), -1),
    "erfc": lambda g: fm.scaled(-2, fm.exp(-fm.power(g, 2)) * fm.power(PI, -HALF)),
    "loggamma": lambda g: fm.make("digamma", [g]),
}


def is_smooth(f: Formula) -> bool:
    """Whether `derivative` applies, and a bounded derivative means that `f` has no jump."""
    known = ("variable", "add", "mul", "pow", *_SLOPES)
    nodes = [g for g in fm.walk([f]) if g.uses]
    # atan(tan x) jumps, although its derivative is 1.
    angles = fm.walk(g for g in nodes if g.op == "atan")
    has_jump = any(g.op == "pow" and g.uses and g.data < 0 for g in angles)
    return all(g.op in known for g in nodes) and not has_jump


def derivative(root: Formula, index: int) -> Formula:
    def rule(f: Formula, slopes: list[Formula]) -> Formula:
        if not f.uses >> index & 1:
            return ZERO
        if f.op == "variable":
            return ONE
        if f.op == "add":
            return fm.add(zip(f.data[1:], slopes))
        if f.op == "mul":
            return fm.add(
                (1, fm.mul([s, *f.args[:i], *f.args[i + 1 :]])) for i, s in enumerate(slopes)
            )
        if f.op == "pow":
            return fm.scaled(f.data, fm.power(f.args[0], f.data - 1) * slopes[0])
        return _SLOPES[f.op](f.args[0]) * slopes[0]

    return fm.rewrite([root], rule)[0]
