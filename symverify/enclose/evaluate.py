"""Formulas as straight-line Python, which runs in any of the arithmetics."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from flint import arb, ctx

from . import formula as fm
from .arithmetics import BALLS, Arithmetic
from .formula import Formula


def value(root: Formula, point: Sequence[Any] = ()) -> Any:
    """A ball around one value, at the current precision."""
    if root.op == "number":
        return arb(root.data)
    known: dict[Formula, Any] = {}
    for f in fm.walk([root]):
        args = [known[arg] for arg in f.args]
        known[f] = point[f.data] if f.op == "variable" else _apply(f, args)
    return known[root]


def _apply(f: Formula, args: list[Any]) -> Any:
    match f.op:
        case "number":
            return arb(f.data)
        case "pi":
            return arb.pi()
        case "undefined":
            return arb.nan()
        case "add":
            return sum((c * x for c, x in zip(f.data[1:], args)), arb(f.data[0]))
        case "mul":
            product = args[0]
            for x in args[1:]:
                product *= x
            return product
        case "pow":
            return BALLS["whole_power" if f.data.q == 1 else "root"](args[0], f.data)
        case "call":
            return f.data(*args)
    return BALLS[f.op](*args)


@lru_cache(maxsize=256)
def _compiled(source: str) -> Any:
    return compile(source, "<density>", "exec")


class Program:
    """`Program(formulas, n).on(BALLS)` is a function from n numbers to a tuple of values.

    The source holds only names made here. Numbers reach it through its namespace.
    """

    def __init__(self, roots: Sequence[Formula], arity: int) -> None:
        self._constants: dict[Any, str] = {}  # rationals and constant formulas
        self._data: dict[str, Any] = {}
        self._names = {fm.variable(i): f"x{i}" for i in range(arity)}
        lines = [f"def run({', '.join(self._names.values())}):"]
        for f in fm.walk(roots):
            if f.uses and f not in self._names:
                lines.append(f" t{len(lines)}={self._source(f)}")
                self._names[f] = f"t{len(lines) - 1}"
        lines.append(f" return {''.join(f'{self._name(f)},' for f in roots)}")
        self._code = _compiled("\n".join(lines))
        self._functions: dict[tuple[int, int], Any] = {}

    def on(self, arithmetic: Arithmetic) -> Callable[..., tuple[Any, ...]]:
        """The function, with its constants at the current precision."""
        key = id(arithmetic), ctx.prec
        if key not in self._functions:
            scope = arithmetic | self._data
            for c, name in self._constants.items():
                scope[name] = arithmetic["constant"](value(c)) if type(c) is Formula else arb(c)
            exec(self._code, scope)
            self._functions[key] = scope["run"]
        return self._functions[key]

    def _name(self, f: Any) -> str:
        return self._names.get(f) or self._constants.setdefault(f, f"c{len(self._constants)}")

    def _datum(self, datum: Any) -> str:
        name = f"d{len(self._data)}"
        self._data[name] = datum
        return name

    def _source(self, f: Formula) -> str:
        args = [self._name(arg) for arg in f.args]
        if f.op == "add":
            parts: list[str] = []
            for c, arg in zip(f.data[1:], args):
                part = f"+{arg}" if c == 1 else f"-{arg}" if c == -1 else f"+{arg}*{self._name(c)}"
                parts.insert(len(parts) if c == -1 else 0, part)
            parts += [f"+{self._name(f.data[0])}"] if f.data[0] else []
            return "".join(parts).removeprefix("+")
        if f.op == "mul":
            return "*".join(args)
        if f.op == "pow":
            if f.data.q == 2 and abs(f.data) < 1:
                return f"sqrt({args[0]})" if f.data > 0 else f"inverse(sqrt({args[0]}))"
            if f.data.q != 1:
                return f"root({args[0]},{self._datum(f.data)})"
            n = abs(int(f.data))
            text = {1: "{0}", 2: "square({0})"}.get(n) or f"whole_power({{0}},{self._datum(n)})"
            return (text if f.data > 0 else f"inverse({text})").format(args[0])
        return f"{self._datum(f.data) if f.op == 'call' else f.op}({','.join(args)})"
