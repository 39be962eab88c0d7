"""Terms and facts as text, in the spelling that users type, and as LaTeX, as a textbook sets them.

A `let` prints as its name. What is too deep or too large to read is cut short with dots.
"""

from collections.abc import Iterable
from enum import IntEnum
from fractions import Fraction
from typing import ClassVar

from . import graph as g
from .facts import RELATIONS, Fact
from .graph import Term
from .names import latex_name, latex_words, plain, verbatim
from .sizes import ONE, ZERO, Size

_MOST_NODES = 1200
_MOST_ZEROS = 6
# Depths and widths to try, until what is left of the term has at most _MOST_NODES.
_CUTS = ((50, _MOST_NODES), (9, 8), (6, 6), (3, 6))
PROPERTIES = {
    "psd": "is positive semidefinite", "spd": "is positive definite",
    "invertible": "is invertible", "symmetric": "is symmetric", "orthogonal": "is orthogonal",
    "diagonal": "is diagonal", "integer": "is an integer",
    "full_column_rank": "has full column rank", "full_row_rank": "has full row rank",
}  # fmt: skip


class _Level(IntEnum):
    """How tightly a printed form holds together."""

    LIMIT = 0
    SUM = 1
    INFIX = 2  # ⊗, ⊙ and the derivative signs, whose rank among products readers disagree on
    PRODUCT = 3
    POWER = 4
    ATOM = 5


_Printed = tuple[str, _Level]


class _TooLarge(Exception):
    pass


def _is_negative(term: Term) -> bool:
    first = term.args[0] if term.op == "mul" else term
    return first.op == "number" and first.data < 0


def _spelt_out(size: Size) -> Term:
    """A size as a sum of products of variables, which prints like any other."""
    terms = sorted(size.terms, key=lambda term: (term[1] < 0, not term[0]))
    products = [g.mul(g.number(c), *map(g.variable, names)) for names, c in terms]
    return g.add(g.number(0), *products)


class _Printer:
    """What the two notations share: signs, fractions, brackets and the cuts."""

    DOTS: ClassVar[str]
    POWER_OF_TEN: ClassVar[str]
    SIGNS: ClassVar[dict[str, tuple[str, str]]]  # between scalars, and between matrices

    def __init__(self, depth: int, width: int) -> None:
        self.depth, self.width, self.nodes = depth, width, 0

    def show(self, term: Term, level: _Level = _Level.LIMIT) -> str:
        """`term`, in brackets if it holds together less tightly than `level`."""
        self.nodes += 1
        if self.nodes > _MOST_NODES:
            raise _TooLarge
        if self.depth <= 0 and term.args and term.op != "let":
            return self.DOTS
        self.depth -= 1
        result, own = self._form(term)
        self.depth += 1
        return result if own >= level else self.bracket(result)

    def each(self, terms: Iterable[Term], level: _Level = _Level.LIMIT) -> list[str]:
        terms = list(terms)
        shown = [self.show(term, level) for term in terms[: self.width]]
        return shown + [self.DOTS] * (len(terms) > self.width)

    def size(self, size: Size, level: _Level = _Level.LIMIT) -> str:
        return self.show(_spelt_out(size), level)

    def integer(self, value: int) -> _Printed:
        digits = str(value) if value.bit_length() < 2000 else self.DOTS
        if len(digits) > _MOST_ZEROS + 1 and digits.rstrip("0") == "1":
            return self.POWER_OF_TEN.format(len(digits) - 1), _Level.POWER
        return digits, _Level.ATOM

    def _form(self, term: Term) -> _Printed:
        if term.op == "dimension":
            return self._form(_spelt_out(term.data))
        if term.op == "add":
            return self._sum(list(term.args)), _Level.SUM
        if _is_negative(term):
            return "-" + self.show(-term, _Level.PRODUCT), _Level.SUM
        if term.op == "number" and term.data.denominator == 1:
            return self.integer(term.data.numerator)
        if term.op in ("mul", "number") or self._divisor(term):
            return self._product(term)
        if term.op in ("variable", "let", "bound", "enclosed"):
            return self.name(term.data if isinstance(term.data, str) else term.data[0])
        return self.operation(term)

    def _sum(self, parts: list[Term]) -> str:
        # SymPy forgets the order of a sum, and y - Gx and I + A read better than -Gx + y and A + I.
        first = min(parts, key=lambda part: (part.op != "identity", _is_negative(part)))
        parts.remove(first)
        result = self.show(first, _Level.SUM)
        for part in parts[: self.width]:
            sign, part = (" - ", -part) if _is_negative(part) else (" + ", part)
            result += sign + self.show(part, _Level.INFIX)
        return result + f" + {self.DOTS}" * (len(parts) > self.width)

    def _divisor(self, term: Term) -> Term | None:
        """x for a scalar that is 1/x."""
        if term.op != "power" or term.shape or term.args[1].op != "number":
            return None
        base, exponent = term.args
        if exponent.data >= 0 or base.op == "number":
            return None
        return g.power(base, -exponent)

    def _product(self, term: Term) -> _Printed:
        scalars, matrices = g.factors(term)
        constant = scalars.pop(0).data if scalars and scalars[0].op == "number" else Fraction(1)
        above = [g.number(constant.numerator)] * (constant.numerator != 1)
        below = [g.number(constant.denominator)] * (constant.denominator != 1)
        for factor in scalars:
            divisor = self._divisor(factor)
            (below if divisor else above).append(divisor or factor)
        return self.product(above, below, matrices), _Level.PRODUCT

    def fact(self, fact: Fact) -> str:
        if fact.kind == "false":
            return self.words("a contradiction")
        if sign := self.sign(fact):
            right = self.show(fact.args[1]) if fact.kind in RELATIONS else "0"
            return f"{self.show(fact.args[0])} {sign} {right}"
        return self.show(fact.args[0]) + self.words(" " + PROPERTIES[fact.kind])

    @classmethod
    def sign(cls, fact: Fact) -> str:
        return cls.SIGNS.get(fact.kind, ("", ""))[bool(fact.args[0].shape)]

    def bracket(self, inside: str) -> str:
        return f"({inside})"

    def words(self, words: str) -> str:
        return words

    def name(self, name: str) -> _Printed:
        raise NotImplementedError

    def product(self, above: list[Term], below: list[Term], matrices: list[Term]) -> str:
        raise NotImplementedError

    def operation(self, term: Term) -> _Printed:
        raise NotImplementedError


def _is_at_own_variable(term: Term) -> bool:
    _, inner, point = term.args
    return point.op in ("variable", "bound") and text(point) == text(inner)


class _Text(_Printer):
    DOTS = "…"
    POWER_OF_TEN = "10**{}"
    SIGNS: ClassVar = {
        "equal": ("=", "="), "leq": ("≤", "⪯"), "less": ("<", "≺"),
        "psd": ("≥", ""), "spd": (">", ""), "invertible": ("≠", ""),
    }  # fmt: skip

    def name(self, name: str) -> _Printed:
        return plain(name), _Level.ATOM

    def product(self, above: list[Term], below: list[Term], matrices: list[Term]) -> str:
        result = "*".join(self.each(above + matrices, _Level.POWER)) or "1"
        if below:
            divisor = "*".join(self.each(below, _Level.POWER))
            result += "/" + (self.bracket(divisor) if below[1:] else divisor)
        return result

    def operation(self, term: Term) -> _Printed:
        name, args = term.op, term.args
        match term.op:
            case "pi" | "infinity":
                return "pi" if term is g.PI else "oo", _Level.ATOM
            case "identity":
                return f"I({self.size(term.rows)})", _Level.ATOM
            case "zero" | "ones":
                name = "zeros" if term.op == "zero" else "ones"
                return f"{name}({self.size(term.rows)}, {self.size(term.cols)})", _Level.ATOM
            case "segment":
                ends = self.size(term.data), self.size(term.data + term.cols)
                return f"I({self.size(term.rows)})[:, {':'.join(ends)}]", _Level.ATOM
            case "transpose":
                return self.show(args[0], _Level.ATOM) + ".T", _Level.ATOM
            case "power" if args[1] is g.HALF:
                name, args = "sqrt", args[:1]
            case "power":
                return "**".join(self.each(args, _Level.ATOM)), _Level.POWER
            case "function":
                name = term.data
            case "block":
                rows = [f"[{', '.join(self.each(row))}]" for row in g.blocks(term)[: self.width]]
                rows += [self.DOTS] * (len(g.blocks(term)) > self.width)
                return f"[{', '.join(rows)}]", _Level.ATOM
            case "grad" | "hessian" | "derivative":
                body, inner, point = (self.show(arg) for arg in args)
                at = "" if _is_at_own_variable(term) else f" = {point}"
                return f"{name}({body}, {inner}{at})", _Level.ATOM
        return f"{name}({', '.join(self.each(args))})", _Level.ATOM


class _Latex(_Printer):
    DOTS = r"\cdots"
    POWER_OF_TEN = "10^{{{}}}"
    SIGNS: ClassVar = {
        "equal": ("=", "="), "leq": (r"\le", r"\preceq"), "less": ("<", r"\prec"),
        "psd": (r"\ge", r"\succeq"), "spd": (">", r"\succ"), "invertible": (r"\ne", ""),
    }  # fmt: skip
    _FUNCTIONS: ClassVar = {
        "trace": r"\operatorname{tr}", "vec": r"\operatorname{vec}", "erf": r"\operatorname{erf}",
        "atan": r"\arctan", "gamma": r"\operatorname{\Gamma}",
        "loggamma": r"\log\operatorname{\Gamma}",
        "pinv": r"\operatorname{pinv}",  # A⁺ and A† are also names
    }  # fmt: skip
    _SCRIPTS: ClassVar = {
        ("transpose",): r"\top", ("inv",): "-1", ("sqrtm",): "1/2",
        ("transpose", "inv"): r"-\top", ("inv", "sqrtm"): "-1/2",
    }  # fmt: skip

    def __init__(self, depth: int, width: int) -> None:
        super().__init__(depth, width)
        # Which name each printed form stands for. Two names never look alike in one formula.
        self._owners = {r"\pi": "", "I": ""}

    def bracket(self, inside: str, left: str = "(", right: str = ")") -> str:
        is_tall = any(mark in inside for mark in (r"\frac", r"\begin", r"\sqrt", "("))
        return rf"\left{left}{inside}\right{right}" if is_tall else left + inside + right

    def words(self, words: str) -> str:
        return latex_words(words)

    def name(self, name: str) -> _Printed:
        result = latex_name(name)
        if self._owners.setdefault(result, name) != name:
            result = verbatim(name)
        return result, _Level.ATOM if set(result).isdisjoint("^'") else _Level.POWER

    def _side_by_side(self, factors: list[Term]) -> str:
        if len(factors) == 1:
            return self.show(factors[0])
        return self._joined(self.each(factors, _Level.POWER))

    def _joined(self, parts: list[str]) -> str:
        glued = (rf"\cdot {part}" if part[0].isdigit() else part for part in parts[1:])
        return " ".join([*parts[:1], *glued])

    def product(self, above: list[Term], below: list[Term], matrices: list[Term]) -> str:
        outside = above + matrices
        parts = []
        if below:
            # A trace or a quadratic form stands beside a coefficient, not on top of it.
            is_coefficient = matrices or all(factor.op == "number" for factor in below)
            wide = [f for f in above if is_coefficient and f.op in ("scalar", "trace", "function")]
            top = self._side_by_side([factor for factor in above if factor not in wide])
            parts, outside = (
                [rf"\frac{{{top or 1}}}{{{self._side_by_side(below)}}}"],
                wide + matrices,
            )
        # After mere coefficients, a quadratic form needs no brackets.
        is_simple = not matrices and not any(factor.args for factor in outside[:-1])
        return self._joined(
            parts + self.each(outside, _Level.PRODUCT if is_simple else _Level.POWER)
        )

    def _matrix(self, rows: list[str]) -> _Printed:
        return r"\begin{bmatrix} " + r" \\ ".join(rows) + r" \end{bmatrix}", _Level.ATOM

    def operation(self, term: Term) -> _Printed:
        args = term.args
        for ops in ((term.op, *(arg.op for arg in args)), (term.op,)):
            if ops in self._SCRIPTS:
                base = args[0].args[0] if ops[1:] else args[0]
                return f"{self.show(base, _Level.ATOM)}^{{{self._SCRIPTS[ops]}}}", _Level.POWER
        match term.op:
            case "pi" | "infinity":
                return r"\pi" if term is g.PI else r"\infty", _Level.ATOM
            case "identity" | "ones":
                letter = "I" if term.op == "identity" else r"\mathbf{1}"
                return f"{letter}_{{{self.size(term.rows)}}}", _Level.ATOM
            case "zero":
                rows, cols = (self.size(side, _Level.PRODUCT) for side in (term.rows, term.cols))
                return rf"0_{{{rows} \times {cols}}}", _Level.ATOM
            case "segment":
                gaps = term.data, term.rows - term.cols - term.data
                above, below = ([g.zero((gap, term.cols))] * (gap is not ZERO) for gap in gaps)
                return self._matrix(self.each([*above, g.identity(term.cols), *below]))
            case "block":
                grid = [" & ".join(self._entries(row)) for row in g.blocks(term)[: self.width]]
                return self._matrix(grid + [r"\vdots"] * (len(g.blocks(term)) > self.width))
            case "kron" | "hadamard":
                sign = r" \otimes " if term.op == "kron" else r" \odot "
                return sign.join(self.each(args, _Level.POWER)), _Level.INFIX
            case "power":
                return self._power(*args)
            case "scalar":
                return self._entry(args[0])
            case "function" if term.data == "Abs":
                return rf"\left|{self.show(args[0])}\right|", _Level.ATOM
        if term.op in g.BINDERS:
            return self._binder(term)
        name = term.data or term.op
        function = self._FUNCTIONS.get(name, "\\" + name)
        return function + self.bracket(self.show(args[0])), _Level.POWER

    def _entries(self, row: tuple[Term, ...]) -> list[str]:
        """The entries of an explicit matrix are held as multiples of the 1×1 identity."""
        unit = [g.identity(ONE)]
        parts = [(entry, *g.factors(entry)) for entry in row]
        return self.each(g.mul(*scale) if rest == unit else entry for entry, scale, rest in parts)

    def _power(self, base: Term, exponent: Term) -> _Printed:
        if exponent is g.HALF:
            return rf"\sqrt{{{self.show(base)}}}", _Level.POWER
        script = text(exponent) if exponent.op == "number" else self.show(exponent)
        return f"{self.show(base, _Level.ATOM)}^{{{script}}}", _Level.POWER

    def _entry(self, matrix: Term) -> _Printed:
        if matrix.op == "mul" and matrix.args[0].T is g.mul(*matrix.args[1:]):
            return self.bracket(self.show(matrix.args[0].T), r"\|", r"\|") + "^{2}", _Level.POWER
        return self._form(matrix)

    def _binder(self, term: Term) -> _Printed:
        body, inner, point, *rest = term.args
        x = self.show(inner)
        if term.op == "expectation":
            law = rf"{x} \sim \mathcal{{N}}({self.show(point)}, {self.show(rest[0])})"
            return rf"\mathbb{{E}}_{{{law}}}\left[{self.show(body)}\right]", _Level.POWER
        if term.op == "limit":
            side = "" if point in (g.INFINITY, -g.INFINITY) else "^{+}"
            goal = self.show(point, _Level.ATOM if side else _Level.LIMIT) + side
            return rf"\lim_{{{x} \to {goal}}} {self.show(body, _Level.PRODUCT)}", _Level.LIMIT
        sign = {
            "grad": rf"\nabla_{{{x}}}",
            "hessian": rf"\nabla^{{2}}_{{{x}}}",
            "derivative": rf"\frac{{\partial}}{{\partial {x}}}",
        }[term.op]
        result = f"{sign} {self.show(body, _Level.POWER)}"
        if not _is_at_own_variable(term):
            result = rf"\left.{result}\right|_{{{x} = {self.show(point)}}}"
        return result, _Level.INFIX


def _print(notation: type[_Printer], item: Term | Fact) -> str:
    for depth, width in _CUTS:
        printer = notation(depth, width)
        try:
            return printer.fact(item) if isinstance(item, Fact) else printer.show(item)
        except _TooLarge:
            continue
    return notation.DOTS


def text(item: Term | Fact) -> str:
    """One line, with names as the user spelt them: `inv(G.T*G + lam*I(n))*G.T*y`."""
    return _print(_Text, item)


def latex(item: Term | Fact) -> str:
    """LaTeX for math mode, needing only amsmath and amssymb."""
    return _print(_Latex, item)


def relation(fact: Fact) -> tuple[str, str]:
    """The sign between the sides of a relation, as text and as LaTeX."""
    return _Text.sign(fact), _Latex.sign(fact)
