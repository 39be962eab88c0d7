"""Operations that SymPy lacks or rewrites unsoundly, as nodes that stay unevaluated."""

from typing import Any

import sympy as sp


def expression(value: Any) -> Any:
    """`value` as a SymPy expression. Strings are refused, because SymPy would execute them."""
    try:
        result = sp.sympify(value, strict=True)
    except sp.SympifyError:
        result = None
    if not isinstance(result, sp.Expr):
        raise TypeError(f"expected a SymPy expression or a number, got {value!r}")
    return result


def is_matrix(value: Any) -> bool:
    return isinstance(value, sp.MatrixExpr)


class Node:
    """Shared by the matrix and scalar nodes. `op` names the term that the node becomes."""

    op: str
    args: tuple[Any, ...]

    def doit(self, **hints: Any) -> Any:
        # Every SymPy matrix operator calls this on its whole result.
        return self

    def _sympystr(self, printer: Any) -> str:
        return f"{self.op}({', '.join(map(printer._print, self.args))})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        parts = [printer._print(arg) for arg in self.args]
        bare = self.args[0].is_Atom or self.args[0].is_symbol
        text = _LATEX[self.op].format(
            *parts, base=parts[0] if bare else rf"\left({parts[0]}\right)"
        )
        if self.op in ("grad", "hessian", "derivative") and parts[2:]:
            text = rf"\left.{text}\right|_{{{parts[1]} = {parts[2]}}}"
        return text if exp is None else rf"\left({text}\right)^{{{exp}}}"


_LATEX = {
    "inv": "{{{base}^{{-1}}}}",
    "pinv": r"{{{base}^{{\dagger}}}}",
    "sqrtm": "{{{base}^{{1/2}}}}",
    "vec": r"\operatorname{{vec}}\left({0}\right)",
    "scalar": r"\left({0}\right)",
    "grad": r"\nabla_{{{1}}} {base}",
    "hessian": r"\nabla^2_{{{1}}} {base}",
    "derivative": r"\frac{{\partial}}{{\partial {1}}} {base}",
    "limit": r"\lim_{{{1} \to {2}}} {base}",
    "expectation": r"\mathbb{{E}}_{{{1} \sim \mathcal{{N}}({2}, {3})}}\left[{0}\right]",
}


class MatrixNode(Node, sp.MatrixExpr):
    @property
    def shape(self) -> tuple[Any, Any]:
        return self.args[0].shape

    def _entry(self, i: Any, j: Any, **hints: Any) -> Any:
        return sp.matrices.expressions.matexpr.MatrixElement(self, i, j)


class ScalarNode(Node, sp.Expr):
    is_commutative = True
    is_number = False

    def _eval_derivative(self, symbol: Any) -> Any:
        return derivative(self, symbol)


class Binder(Node):
    """A node whose second argument is a variable, which `subs` must leave alone in the first."""

    is_derivative = False

    @property
    def _outside(self) -> tuple[Any, ...]:
        """A derivative is taken at the variable's own value, until `subs` gives it another."""
        return self.args[2:] or self.args[1:]

    @property
    def free_symbols(self) -> set[Any]:
        body, variable = self.args[:2]
        return (body.free_symbols - {variable}).union(*(arg.free_symbols for arg in self._outside))

    def _eval_subs(self, old: Any, new: Any) -> Any:
        body, variable = self.args[:2]
        rest = [arg._subs(old, new) for arg in self._outside]
        if variable not in old.free_symbols and body._subs(old, new) != body:
            if variable in new.free_symbols:
                fresh = _primed(variable, body.free_symbols | new.free_symbols)
                body, variable = body._subs(variable, fresh), fresh
            body = body._subs(old, new)
        rest = [] if self.is_derivative and rest == [variable] else rest
        return type(self)(body, variable, *rest)  # type: ignore[call-arg]


def _primed(variable: Any, taken: set[Any]) -> Any:
    name = variable.name
    while name in {symbol.name for symbol in taken | {variable}}:
        name += "'"
    if is_matrix(variable):
        return sp.MatrixSymbol(name, *variable.shape)
    return sp.Symbol(name, **variable.assumptions0)


class Inv(MatrixNode):
    op = "inv"


class Pinv(MatrixNode):
    op = "pinv"

    @property
    def shape(self) -> tuple[Any, Any]:
        return self.args[0].shape[::-1]


class Sqrtm(MatrixNode):
    op = "sqrtm"


class Vec(MatrixNode):
    op = "vec"

    @property
    def shape(self) -> tuple[Any, Any]:
        return self.args[0].rows * self.args[0].cols, sp.S.One


class Scalar(ScalarNode):
    op = "scalar"


class Grad(Binder, MatrixNode):
    op = "grad"
    is_derivative = True

    @property
    def shape(self) -> tuple[Any, Any]:
        return self.args[1].shape


class Hessian(Binder, MatrixNode):
    op = "hessian"
    is_derivative = True

    @property
    def shape(self) -> tuple[Any, Any]:
        return self.args[1].rows, self.args[1].rows


class MatrixDerivative(Binder, MatrixNode):
    op = "derivative"
    is_derivative = True


class ScalarDerivative(Binder, ScalarNode):
    op = "derivative"
    is_derivative = True


class MatrixLimit(Binder, MatrixNode):
    op = "limit"


class ScalarLimit(Binder, ScalarNode):
    op = "limit"


class MatrixExpectation(Binder, MatrixNode):
    op = "expectation"


class ScalarExpectation(Binder, ScalarNode):
    op = "expectation"


class Enclosed(sp.AtomicExpr):
    """A real constant known only to lie between two rationals, such as a Hellinger distance."""

    is_commutative = True
    is_real = True
    is_number = False

    def __new__(cls, name: str, lower: Any, upper: Any, identity: str) -> "Enclosed":
        """`identity` says which constant this is: equal bounds do not make equal numbers."""
        self = super().__new__(cls)
        self.name, self.identity = name, identity
        self.lower, self.upper = sp.Rational(lower), sp.Rational(upper)
        return self

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.name, self.lower, self.upper, self.identity

    _hashable_content = __getnewargs__

    def _sympystr(self, printer: Any) -> str:
        return self.name

    def _latex(self, printer: Any) -> str:
        return printer._print(sp.Symbol(self.name))


def _matrix(value: Any, function: str) -> Any:
    value = expression(value)
    if not is_matrix(value):
        raise TypeError(f"{function} needs a matrix, got the scalar {value}")
    return value


def _variable(value: Any, kind: type, function: str) -> Any:
    if not isinstance(value, kind):
        raise TypeError(f"the variable of {function} must be a {kind.__name__}, got {value!r}")
    return value


def _objective(value: Any) -> Any:
    value = expression(value)
    return Scalar(value) if is_matrix(value) else value


def inv(matrix: Any) -> Any:
    """The inverse. Unlike `.I` it never cancels, so the condition that it exists is kept."""
    matrix = expression(matrix)
    return Inv(matrix) if is_matrix(matrix) else 1 / matrix


def pinv(matrix: Any) -> Any:
    """The Moore–Penrose pseudo-inverse, at any rank."""
    return Pinv(_matrix(matrix, "pinv"))


def sqrtm(matrix: Any) -> Any:
    """The positive semidefinite root of a symmetric positive semidefinite matrix."""
    return Sqrtm(_matrix(matrix, "sqrtm"))


def vec(matrix: Any) -> Any:
    """The columns of a matrix, stacked."""
    return Vec(_matrix(matrix, "vec"))


def scalar(matrix: Any) -> Any:
    """The entry of a 1×1 matrix, such as `x.T * A * x`."""
    return Scalar(_matrix(matrix, "scalar"))


def grad(f: Any, x: Any) -> Any:
    """The gradient of a scalar, shaped like `x`. The entries of `x` vary independently.

    `.subs(x, point)` gives the gradient at that point.
    """
    if isinstance(x, sp.Symbol):
        return derivative(_objective(f), x)
    return Grad(_objective(f), _variable(x, sp.MatrixSymbol, "grad"))


def hessian(f: Any, x: Any) -> Any:
    """The matrix of second derivatives of a scalar with respect to a column `x`."""
    if isinstance(x, sp.Symbol):
        return derivative(grad(f, x), x)
    return Hessian(_objective(f), _variable(x, sp.MatrixSymbol, "hessian"))


def derivative(e: Any, t: Any) -> Any:
    """The derivative of a matrix or scalar with respect to the scalar `t`."""
    e = expression(e)
    node = MatrixDerivative if is_matrix(e) else ScalarDerivative
    return node(e, _variable(t, sp.Symbol, "derivative"))


def limit(e: Any, t: Any, point: Any) -> Any:
    """The limit as `t` tends to `point`: from above if that is finite, or to `sympy.oo`."""
    e = expression(e)
    node = MatrixLimit if is_matrix(e) else ScalarLimit
    return node(e, _variable(t, sp.Symbol, "limit"), expression(point))


def expectation(e: Any, x: Any, mean: Any, cov: Any) -> Any:
    """The mean of `e`, a polynomial in `x`, when `x` is Gaussian with this mean and covariance."""
    e = expression(e)
    node = MatrixExpectation if is_matrix(e) else ScalarExpectation
    x = x if isinstance(x, sp.Symbol) else _variable(x, sp.MatrixSymbol, "expectation")
    return node(e, x, expression(mean), expression(cov))
