"""Steps to Python source. Nothing that a user wrote reaches it, but for cleaned-up identifiers."""

import keyword
import linecache
import math
import re
import unicodedata
import weakref
from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from typing import Any

from . import single, stacked
from .steps import Step, scheduled

# Any other step is a call to the function of its name, in `single` or `stacked`.
_EXPRESSIONS = {
    "add": "{0} + {1}", "subtract": "{0} - {1}", "multiply": "{0} * {1}", "divide": "{0} / {1}",
    "negate": "-{0}", "reciprocal": "1 / {0}", "power": "np.power({0}, {1})",
    "logaddexp": "np.logaddexp({0}, {1})",
    "total": "{0}.sum((0, 1))", "entry": "{0}[{data}, 0]",
    "rows": "{0}[{data[0]}:{data[1]}].copy()",
    "zeros": "np.zeros({shape})", "ones": "np.ones({shape})", "identity": "np.eye({shape[0]})",
    "segment": "np.eye({shape[0]}, {shape[1]}, -{data})",
}  # fmt: skip
_ON_ONE_MATRIX = {"matmul": "{0}.dot({1})", "gram": "{0}.T.dot({0})"}  # quicker to call than @
_CALLS = ("function", "log_magnitude", "logaddexp")
_IN_PLACE = {"add": "+=", "subtract": "-=", "multiply": "*=", "divide": "/="}
_OVERWRITES = {
    "cholesky": 0, "lu": 0, "add_diagonal": 0, "triangular_inverse": 0, "cholesky_inverse": 0,
    "solve_triangular": 1, "multiply_triangular": 1, "cholesky_solve": 1,
}  # fmt: skip
_OPTIONS = {
    "solve_triangular": "transposed", "multiply_triangular": "transposed", "lu_solve": "transposed",
    "sqrtm": "is_definite", "trace_of_root": "is_definite", "matrix_power": "count",
    "refold": "rows",
}  # fmt: skip
_FUNCTIONS = {
    "Abs": "np.abs", "atan": "np.arctan",
    "erf": "special.erf", "gamma": "special.gamma", "loggamma": "special.gammaln",
}  # fmt: skip
_IMPORTS = {
    "np.": "import numpy as np",
    "special.": "from scipy import special",
    "single.": "from symverify.codegen import single",
    "stacked.": "from symverify.codegen import stacked",
}
_RESERVED = {"np", "special", "single", "stacked", "formula", "members", "results"}
_LARGE = 20_000  # its entries times the steps of the program, from which a temporary is freed


def identifiers(names: Iterable[str]) -> list[str]:
    r"""A distinct plain identifier for each name, such as `Sigma_0` for `\Sigma_{0}`."""
    found: dict[str, None] = {}
    for name in names:
        name = unicodedata.normalize("NFKC", name)  # as Python reads an identifier
        words = "".join(c if f"_{c}".isidentifier() else "_" for c in name[:60]).split("_")
        name = "_".join(filter(None, words))
        name = name if name.isidentifier() else f"arg{name}"
        name = stem = unicodedata.normalize("NFKC", name)
        while name in found or name in _RESERVED or keyword.iskeyword(name):
            name = f"{stem}_" if name == stem else f"{name}{len(found)}"
        found[name] = None
    return list(found)


class _Writer:
    def __init__(
        self,
        results: Sequence[Step],
        parameters: Sequence[str],
        watched: Container[Step],
        is_jittered: bool,
    ):
        self.steps = [
            step for step in scheduled(results) if step.op not in ("constant", "transpose")
        ]
        self.watched, self.is_jittered = watched, is_jittered
        self.names = {step: parameters[step.data] for step in self.steps if step.op == "argument"}
        self.varying_places = [step.data for step in self.names if step.varies]
        self._taken, self._count = set(parameters), 0
        self._last_use = {arg.base: step for step in self.steps for arg in step.args}
        self._uses = Counter(arg for step in self.steps for arg in step.args)
        self._kept = {result.base for result in results} | set(self.names)
        self._kept |= {a.base for s in self.steps if s.varies for a in s.args if not a.varies}

    def operand(self, step: Step, is_stacked: bool = False) -> str:
        if step.op == "constant":
            if step.data == math.pi:
                return "np.pi"
            return repr(step.data) if step.data >= 0 else f"({step.data!r})"
        text = self.names[step.base]
        if step.op == "transpose":
            text += ".swapaxes(0, 1)" if step.varies else ".T"
        is_shared = is_stacked and step.rows and not step.varies and step.op != "lu"
        return f"{text}[..., None]" if is_shared else text

    def lines(self, varies: bool) -> list[str]:
        steps = (step for step in self.steps if step.varies == varies and step.op != "argument")
        return [line for step in steps for line in self._statement(step)]

    def _is_spent(self, arg: Step, step: Step) -> bool:
        """Whether `step` is the last to read a temporary."""
        base = arg.base
        return base.rows > 0 and base not in self._kept and self._last_use[base] is step

    def _is_free(self, index: int, step: Step) -> bool:
        arg = step.args[index]
        is_alone = sum(other.base is arg.base for other in step.args) == 1
        return (
            is_alone
            and (arg.rows, arg.cols) == (step.rows, step.cols)
            and self._is_spent(arg, step)
        )

    def _is_inlined(self, step: Step, args: list[str]) -> bool:
        """Arithmetic on scalars reads best as one expression."""
        is_scalar = not any(part.rows for part in (step, *step.args))
        is_short = sum(map(len, args)) < 40
        return is_scalar and is_short and self._uses[step] == 1 and step not in self._kept

    def _fresh(self, step: Step) -> str:
        stem = {"cholesky": "L", "lu": "LU"}.get(step.op, "M" if step.rows else "c")
        stem = "v" if stem == "M" and step.cols == 1 else stem
        while True:
            self._count += 1
            if (name := f"{stem}{self._count}") not in self._taken:
                return name

    def _statement(self, step: Step) -> list[str]:
        args = [self.operand(arg, step.varies) for arg in step.args]
        if self._is_inlined(step, args):
            text = self._expression(step, args, overwrite=False)
            self.names[step] = text if step.op in _CALLS else f"({text})"
            return []
        spent = dict.fromkeys(arg.base for arg in step.args if self._is_spent(arg, step))
        free = [i for i in range(len(args)) if self._is_free(i, step)]
        free = [i for i in free if step.op not in _IN_PLACE or step.args[i].op != "transpose"]
        if step.op in _IN_PLACE and free:
            name = self.names[step] = args[free[0]]
            del spent[step.args[free[0]]]
            line = f"np.{step.op}({args[0]}, {args[1]}, out={name})"
            line = f"{name} {_IN_PLACE[step.op]} {args[1]}" if free[0] == 0 else line
        else:
            name = self.names[step] = self._fresh(step)
            line = f"{name} = {self._expression(step, args, _OVERWRITES.get(step.op) in free)}"
        lines = [f"{line}  # {step.rows}×{step.cols}" if step.rows else line]
        if step in self.watched:
            lines.append(f"{'stacked' if step.varies else 'single'}.watch({name})")
        least = _LARGE / len(self.steps)
        freed = [self.names[arg] for arg in spent if arg.varies or arg.entries >= least]
        return lines + [f"del {', '.join(freed)}"] * bool(freed)

    def _expression(self, step: Step, args: list[str], overwrite: bool) -> str:
        if step.op == "function":
            args[0] = args[0][1:-1] if args[0].startswith("(") else args[0]
            return f"{_FUNCTIONS.get(step.data, f'np.{step.data}')}({args[0]})"
        template = _EXPRESSIONS.get(step.op) or (not step.varies and _ON_ONE_MATRIX.get(step.op))
        if step.op == "power" and step.args[0].op == "argument":
            template = "{0} ** {1}"  # quicker, but on Python's own floats it can raise
        if template:
            text = template.format(*args, data=step.data, shape=(step.rows, step.cols))
            return text.replace(".T.T.", ".")
        if self.is_jittered and step.op in ("cholesky", "lu"):
            args = [f"single.jittered({args[0]})"]
        args = [str(step.data), *args] if step.op == "block" else args
        args += [f"{_OPTIONS[step.op]}={step.data}"] if step.op in _OPTIONS and step.data else []
        args += ["overwrite=True"] * overwrite
        module = "stacked" if step.varies and hasattr(stacked, step.op) else "single"
        assert hasattr(single, step.op) or module == "stacked"
        return f"{module}.{step.op}({', '.join(args)})"


def write(
    results: Sequence[Step],
    parameters: Sequence[str],
    watched: Container[Step] = (),
    is_jittered: bool = False,
) -> str:
    """A module with one function, `formula`, which returns a tuple of arrays that it owns.

    It raises IllConditioned if one of the `watched` Cholesky factors is so. With `is_jittered`,
    each matrix that is factored first gets an error as large as rounding could give it.
    """
    writer = _Writer(results, parameters, watched, is_jittered)
    body = writer.lines(varies=False)
    varying = [step for step in results if step.varies]
    if varying:
        inputs = ", ".join(parameters[i] for i in sorted(writer.varying_places))
        inside = [*writer.lines(varies=True), f"return {_tuple(map(writer.operand, varying))}"]
        body += ["", f"def members({inputs}):", *(f"    {line}" for line in inside), ""]
        body.append(f"results = stacked.in_chunks(members, {_chunk(writer.steps)}, {inputs})")
    returned, seen, count = [], set(), 0
    for step in results:
        text = f"results[{count}]" if step.varies else writer.operand(step)
        if not step.varies and step.rows and (step.base.op == "argument" or step.base in seen):
            text += ".copy()"
        returned.append(f"np.float64({text})" if not (step.rows or step.varies) else text)
        count += step.varies
        seen.add(step.base)
    body.append(f"return {_tuple(returned)}")
    text = "\n".join(f"    {line}".rstrip() for line in body)
    imports = [line for use, line in _IMPORTS.items() if re.search(rf"\b{re.escape(use)}", text)]
    header = "\n".join([*imports, "", "", f"def formula({', '.join(parameters)}):"])
    return f"{header.lstrip()}\n{text}\n"


def _tuple(items: Iterable[str]) -> str:
    parts = list(items)
    return f"({', '.join(parts)}{',' * (len(parts) == 1)})"


def _chunk(steps: Iterable[Step]) -> int:
    """How many members to take at once: a sweep needs the cache, and BLAS needs many columns."""
    largest = max(max(step.entries, 1) for step in steps if step.varies)
    return max(1, 55_000 // largest, min(500, 500_000 // largest))


def load(source: str) -> Callable[..., tuple[Any, ...]]:
    """The function in `source`, with its lines where tracebacks and `inspect` look for them."""
    scope: dict[str, Any] = {}
    name = f"<symverify.lambdify {id(scope):x}>"
    exec(compile(source, name, "exec"), scope)
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    weakref.finalize(scope["formula"], linecache.cache.pop, name, None)
    return scope["formula"]
