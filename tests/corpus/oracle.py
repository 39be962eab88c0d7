"""Evaluates corpus claims numerically with mpmath. Shares no code with symverify.

It samples sizes up to 5, meets `assume` only through `witness`, and takes a limit by
evaluating close to it, so it suits rational limits only and proves nothing.
"""

import ast
import itertools
import operator
import random
import sys

import mpmath
from claims import Claim, assignments, load

mp = mpmath.mp.clone()
mp.dps = 120
Matrix = mp.matrix
ZERO = mp.mpf(10) ** -90  # smaller pivots and singular values count as zero
CLOSE = mp.mpf(10) ** -9  # limits and difference quotients are only this accurate
STEP = mp.mpf(10) ** -18


class Undefined(Exception):
    """The expression has no value at this point."""


class Diverges(Exception):
    """A limit does not exist, which makes the statement about it false."""


def table(rows, columns, entry):
    return Matrix([[entry(i, j) for j in range(columns)] for i in range(rows)])


def size(x):
    return mp.mnorm(x, 1) if isinstance(x, Matrix) else abs(x)


def rank(a):
    values = mp.svd_r(a, compute_uv=False)
    return sum(value > ZERO * max(1, size(a)) for value in values)


def inv(a):
    if a.rows != a.cols:
        raise TypeError("inverse of a matrix that is not square")
    try:
        result = mp.inverse(a)
    except (ZeroDivisionError, TypeError):  # mpmath raises TypeError on a zero column
        raise Undefined from None
    if size(result) * max(1, size(a)) * ZERO > 1:
        raise Undefined
    return result


def det(a):
    return mp.det(a) if rank(a) == a.rows else mp.zero


def pinv(a):
    u, values, v = mp.svd_r(a)
    cut = ZERO * max(1, size(a))
    return v.T * mp.diag([1 / x if x > cut else 0 for x in values]) * u.T


def lowest_eigenvalue(a):
    if size(a - a.T) > CLOSE * (1 + size(a)):
        return -mp.inf
    return min(mp.eigsy((a + a.T) / 2, eigvals_only=True))


def sqrtm(a):
    if lowest_eigenvalue(a) < -ZERO:
        raise Undefined
    values, vectors = mp.eigsy(a)
    return vectors * mp.diag([mp.sqrt(x) if x > ZERO else 0 for x in values]) * vectors.T


def positive(x):
    if x <= ZERO:
        raise Undefined
    return x


def block(rows):
    lines = [[x for b in row for x in b.tolist()[i]] for row in rows for i in range(row[0].rows)]
    if len({len(line) for line in lines}) > 1 or any(b.rows != r[0].rows for r in rows for b in r):
        raise TypeError("blocks do not fit")
    return Matrix(lines)


def entry(a):
    if (a.rows, a.cols) != (1, 1):
        raise TypeError("s() of a matrix that is not 1x1")
    return a[0, 0]


def log_normal(x, mean, cov):
    r = x - mean
    return -entry(r.T * inv(cov) * r) / 2 - mp.log(positive(det(2 * mp.pi * cov))) / 2


def same_kind(function):
    def checked(a, b):
        if isinstance(a, Matrix) != isinstance(b, Matrix):
            raise TypeError("a matrix meets a scalar: use s() or I()")
        return function(a, b)

    return checked


def divide(a, b):
    if abs(b) < ZERO:
        raise Undefined
    return a / mp.mpf(b)


def power(a, k):
    if k < 0:
        return power(inv(a) if isinstance(a, Matrix) else divide(1, a), -k)
    return a**k


def leq(a, b):
    gap = lowest_eigenvalue(b - a) if isinstance(a, Matrix) else b - a
    return gap >= -ZERO * 10**30 * (1 + size(a) + size(b))


def rand(rows, columns):
    return table(rows, columns, lambda i, j: mp.mpf(random.gauss(0, 1)))


def orth(n):
    if n == 1:
        return Matrix([[random.choice([-1, 1])]])
    return mp.qr(rand(n, n))[0] * mp.diag([random.choice([-1, 1]) for _ in range(n)])


def posdef(n):
    a = rand(n, n)
    return a * a.T + mp.eye(n) / 20


WORDS = {
    "eq": same_kind(lambda a, b: size(a - b) <= CLOSE * (1 + min(size(a), size(b)))),
    "leq": same_kind(leq),
    "psd": lambda a: leq(a * 0, a),
    "spd": lambda a: lowest_eigenvalue(a) > ZERO,
    "invertible": lambda a: a.rows == a.cols == rank(a),
    "symmetric": lambda a: size(a - a.T) < CLOSE,
    "orthogonal": lambda a: a.rows == a.cols and size(a.T * a - mp.eye(a.rows)) < CLOSE,
    "diagonal": lambda a: size(a - mp.diag([a[i, i] for i in range(a.rows)])) == 0,
    "colrank": lambda a: rank(a) == a.cols,
    "rowrank": lambda a: rank(a) == a.rows,
    "real": lambda x: True,
    "positive": lambda x: x > 0,
    "inv": inv,
    "pinv": pinv,
    "sqrtm": sqrtm,
    "block": block,
    "kron": lambda a, b: block([[a[i, j] * b for j in range(a.cols)] for i in range(a.rows)]),
    "vec": lambda a: Matrix([a[i, j] for j in range(a.cols) for i in range(a.rows)]),
    "had": lambda a, b: table(a.rows, a.cols, lambda i, j: a[i, j] * b[i, j]),
    "I": mp.eye,
    "Z": mp.zeros,
    "tr": lambda a: sum(a[i, i] for i in range(max(a.rows, a.cols))),
    "det": det,
    "log": lambda x: mp.log(positive(x)),
    "sqrt": lambda x: mp.sqrt(positive(x + 2 * ZERO)),
    "exp": mp.exp,
    "pi": +mp.pi,
    "oo": mp.inf,
    "s": entry,
    "R": divide,
    "logN": log_normal,
    "rand": rand,
    "orth": orth,
    "posdef": posdef,
    "cols": lambda a, start, stop: a[:, start:stop],
}
OPERATORS = {
    ast.Add: same_kind(operator.add),
    ast.Sub: same_kind(operator.sub),
    ast.Mult: operator.mul,
    ast.Div: divide,
    ast.Pow: power,
}


class Point:
    """Values for a claim's variables. Definitions are evaluated on demand, once per point."""

    def __init__(self, values, definitions):
        self.values, self.definitions, self.known = values, definitions, {}

    def __call__(self, text):
        return self.evaluate(ast.parse(text, mode="eval").body)

    def moved(self, name, value):
        return Point({**self.values, name: value}, self.definitions)

    def evaluate(self, node):
        match node:
            case ast.Constant(int(number)):
                return number
            case ast.Name(name) if name in self.values:
                return self.values[name]
            case ast.Name(name) if name in self.definitions:
                if name not in self.known:
                    self.known[name] = self(self.definitions[name])
                return self.known[name]
            case ast.Name(name):
                return WORDS[name]
            case ast.List(items):
                return [self.evaluate(item) for item in items]
            case ast.Attribute(value, "T"):
                return self.evaluate(value).T
            case ast.UnaryOp(ast.USub(), operand):
                return -self.evaluate(operand)
            case ast.BinOp(left, op, right):
                return OPERATORS[type(op)](self.evaluate(left), self.evaluate(right))
            case ast.Call(ast.Name("grad" | "hess" | "diff" | "limit" | "E" as word), arguments):
                body, variable, *rest = arguments
                return BINDERS[word](
                    lambda value: self.moved(variable.id, value).evaluate(body),
                    self.values[variable.id],
                    *map(self.evaluate, rest),
                )
            case ast.Call(function, arguments):
                return self.evaluate(function)(*map(self.evaluate, arguments))
        raise SyntaxError(ast.unparse(node))


def diff(f, t):
    f(t)  # a derivative needs a value at the point itself
    return (f(t + STEP) - f(t - STEP)) / (2 * STEP)


def grad(f, x):
    def partial(i, j):
        unit = table(x.rows, x.cols, lambda a, b: int((a, b) == (i, j)))
        return diff(lambda t: f(x + t * unit), 0)

    return table(x.rows, x.cols, partial)


def hess(f, x):
    def column(j):
        return diff(lambda t: grad(f, x + t * mp.eye(x.rows)[:, j]), 0)

    return block([[column(j) for j in range(x.rows)]])


def expectation(f, x, mean, cov):
    """Three-point Gauss-Hermite rule: exact up to degree 5."""
    rule = [(-mp.sqrt(3), divide(1, 6)), (0, divide(2, 3)), (mp.sqrt(3), divide(1, 6))]
    root = sqrtm(cov)
    terms = [
        mp.fprod(w for _, w in nodes) * f(mean + root * Matrix([z for z, _ in nodes]))
        for nodes in itertools.product(rule, repeat=x.rows)
    ]
    return sum(terms[1:], terms[0])


def limit(f, t, to):
    near, nearer = (f(1 / step if to == mp.inf else to + step) for step in (3 * STEP, STEP))
    if not WORDS["eq"](near, nearer):
        raise Diverges
    return nearer


BINDERS = {
    "diff": diff,
    "grad": grad,
    "hess": hess,
    "E": expectation,
    "limit": limit,
}


def draw(shape, properties, deficient):
    if shape is None:
        return mp.exp(random.gauss(0, 1)) if "positive" in properties else rand(1, 1)[0]
    rows, columns = shape
    free = not {"invertible", "spd", "colrank", "rowrank"} & set(properties)
    if deficient and free and "orthogonal" not in properties and random.random() < 0.15:
        return mp.zeros(rows, columns)
    inner = random.randint(1, min(shape)) if deficient and free else min(shape)
    left = rand(rows, inner)
    if "orthogonal" in properties:
        return orth(rows)
    if "diagonal" in properties:
        signs = [1] if {"spd", "psd"} & set(properties) else [-1, 1]
        return mp.diag([random.choice(signs) * mp.exp(random.gauss(0, 1)) for _ in range(rows)])
    if {"spd", "psd"} & set(properties):
        return left * left.T
    if "symmetric" in properties:
        return left * mp.diag(list(rand(inner, 1))) * left.T
    return left * rand(inner, columns)


def sample(claim: Claim, trial: int) -> dict:
    for _ in range(10_000):
        values = {name: random.randint(1, 3 + trial % 3) for name in claim.size_names}
        if all(eval(relation, {}, values) for relation in claim.sizes):
            break
    for v in claim.variables:
        shape = v.shape and [eval(text, {}, values) for text in v.shape]
        values[v.name] = draw(shape, v.properties, deficient=trial % 2)
    for name, text in assignments(claim.witness):
        values[name] = Point(values, dict(assignments(claim.define)))(text)
    return values


def holds(claim: Claim, values: dict, statement: str) -> bool | None:
    """Whether the statement holds at a point; None outside the hypotheses or the domain."""
    point = Point(values, dict(assignments(claim.define)))
    try:
        for v in claim.variables:
            value = values[v.name]
            if v.shape and [value.rows, value.cols] != [point(text) for text in v.shape]:
                return None
            if not all(WORDS[word](value) for word in v.properties):
                return None
        sizes_fit = all(eval(text, {}, dict(values)) for text in claim.sizes)
        if sizes_fit and all(point(text) for text in claim.assume):
            return bool(point(statement))
    except Diverges:
        return False
    except Undefined:
        pass
    return None


def label(claim: Claim, statement: str, trials: int = 24) -> str:
    random.seed(claim.id)
    seen = 0
    for trial in range(trials * 8):
        try:
            outcome = holds(claim, sample(claim, trial), statement)
        except Undefined:
            continue
        if outcome is False:
            return "false"
        seen += outcome is True
        if seen == trials:
            break
    return "true" if seen > 3 else "rarely defined" if seen else "ill-formed"


if __name__ == "__main__":
    claims, wrong = load(sys.argv[1:]), 0
    for claim in claims:
        for statement, expected in [(claim.claim, claim.expect), (claim.fix, "true")]:
            try:
                found = label(claim, statement) if statement else expected
            except (
                ArithmeticError,
                AttributeError,
                LookupError,
                SyntaxError,
                TypeError,
                ValueError,
            ) as error:
                found = repr(error)
            if found != expected:
                wrong += 1
                print(f"{claim.id}: expected {expected}, found {found}: {statement}")
    print(f"{len(claims)} claims, {wrong} labels disagree")
    sys.exit(bool(wrong))
