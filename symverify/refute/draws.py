"""Random exact values with given properties, in the styles at which slips hide."""

from collections.abc import Collection
from itertools import product
from random import Random

from flint import fmpq, fmpq_mat

from ..terms.arithmetic import Value
from ..terms.reals import eye

SPECIAL = (
    "ones", "identity", "zero", "diagonal", "low_rank", "unit", "triangular", "shift",
    "near_identity",
)  # fmt: skip
STYLES = ("generic", "small", "positive", "corner", *SPECIAL)
SCALES = [
    fmpq(*ratio) for ratio in [(1, 2), (2, 1), (1, 4), (1, 10), (10, 1), (1, 1000), (1000, 1)]
]
_GENERIC = (-7, -5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 6, 7)


def table(rows: int, cols: int, entry: Value) -> fmpq_mat:
    return fmpq_mat(rows, cols, [entry(i, j) for i in range(rows) for j in range(cols)])


def diagonal(values: list[Value]) -> fmpq_mat:
    return table(len(values), len(values), lambda i, j: values[i] * (i == j))


def pattern(random: Random, rows: int, cols: int, style: str) -> fmpq_mat:
    def filled(rows: int, cols: int, choices: tuple[int, ...]) -> fmpq_mat:
        return fmpq_mat(rows, cols, random.choices(choices, k=rows * cols))

    match style:
        case "generic":
            return filled(rows, cols, _GENERIC)
        case "small":
            return filled(rows, cols, (-1, 0, 0, 1, 1))
        case "positive":
            return filled(rows, cols, (1, 2, 3))
        case "ones" | "zero":
            return filled(rows, cols, (int(style == "ones"),))
        case "identity" | "shift":
            return table(rows, cols, lambda i, j: int(j - i == (style == "shift")))
        case "diagonal":
            return table(rows, cols, lambda i, j: random.randint(-2, 3) if i == j else 0)
        case "triangular":
            return table(rows, cols, lambda i, j: random.randint(0, 2) if i < j else 0)
        case "unit":
            spot = random.randrange(rows), random.randrange(cols)
            return table(rows, cols, lambda i, j: int((i, j) == spot))
        case "corner":  # the identity, but for a small matrix at the top left
            matrix, width = pattern(random, rows, cols, "identity"), random.randint(2, 3)
            for spot in product(range(min(rows, width)), range(min(cols, width))):
                matrix[spot] = random.randint(-1, 2)
            return matrix
        case "near_identity":
            return pattern(random, rows, cols, "identity") + filled(rows, cols, _GENERIC) / 32
    rank = random.randint(min(rows, cols, 2) - 1, min(rows, cols) - 1)
    return filled(rows, rank, (-2, -1, 1, 2)) * filled(rank, cols, (-1, 0, 1, 2))


def orthogonal(random: Random, n: int, style: str) -> fmpq_mat:
    """A Cayley transform times a signed permutation, which together reach the whole group."""
    if style == "identity":
        return eye(n)
    order = list(range(n)) if style in ("diagonal", "ones") else random.sample(range(n), n)
    permutation = table(n, n, lambda i, j: random.choice((-1, 1)) if order[i] == j else 0)
    if style not in ("generic", "positive", "near_identity"):
        return permutation
    half = pattern(random, n, n, "small" if style == "generic" and n > 2 else style)
    skew = half - half.transpose()
    rotation = (eye(n) + skew).solve(eye(n) - skew)
    return rotation if style == "near_identity" else rotation * permutation


def unimodular(random: Random, n: int) -> fmpq_mat:
    """A whole matrix with a whole inverse."""
    lower, upper = (
        table(n, n, lambda i, j: random.randint(-1, 1) if i < j else int(i == j)) for _ in range(2)
    )
    return lower.transpose() * upper


def draw(
    random: Random, shape: tuple[int, int], traits: Collection[str], style: str, scale: Value = 1
) -> fmpq_mat:
    """`traits` are kinds of fact, "skew", and "square": a square, so that its root is exact.

    Unusual mixtures of traits may be missed, so the caller checks what it needs.
    """
    rows, cols = shape
    is_semidefinite = "psd" in traits or "spd" in traits
    if "orthogonal" in traits:
        if "diagonal" in traits or is_semidefinite:
            style = "identity" if is_semidefinite else "diagonal"
        q = orthogonal(random, rows, style)
        if "symmetric" in traits and style != "diagonal":
            return q * orthogonal(random, rows, "diagonal") * q.transpose()
        return q
    m = pattern(random, rows, cols, style)
    if "diagonal" in traits or (rows == 1 and is_semidefinite):
        values = [m[i, i] for i in range(rows)]
        m = diagonal(list(map(abs, values)) if is_semidefinite else values)
    elif is_semidefinite:
        m = m * m.transpose() if style != "ones" else m
    elif "skew" in traits:
        m = table(rows, rows, lambda i, j: m[i, j] if i < j else -m[j, i] * (i > j))
    elif "symmetric" in traits and style == "low_rank":
        m = m * pattern(random, rows, rows, "diagonal") * m.transpose()
    elif "symmetric" in traits:
        m = table(rows, rows, lambda i, j: m[min(i, j), max(i, j)])
    if any(kind in traits for kind in ("spd", "invertible", "full_column_rank", "full_row_rank")):
        while m.rank() < min(shape):
            m = m + pattern(random, rows, cols, "identity")
    m = m * (abs(scale) if is_semidefinite else scale)
    if "integer" in traits:
        m = fmpq_mat(m.numer_denom()[0])
    return m * m if "square" in traits else m
