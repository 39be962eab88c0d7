"""Shapes and hypotheses, from mathematics such as A ≻ 0 and from words such as "is symmetric"."""

from collections.abc import Sequence
from itertools import pairwise

from ..formats.tokens import NotUnderstood, Token
from ..notation.brackets import split
from ..notation.dialect import Dialect
from ..notation.grammar import parse
from ..notation.syntax import IDENTITY, MINUS_ONE, ZERO, Node, atoms, node, spelled, walk
from .build import Statement, equation
from .context import FACTS, Context
from .kinds import Kind

_SIGNS = {">": "spd", "\\succ": "spd", "\\geq": "psd", "\\succeq": "psd", "\\neq": "invertible"}
_MIRRORED = {"<": ">", "\\prec": "\\succ", "\\leq": "\\geq", "\\preceq": "\\succeq"}


def sizes_of(tokens: Sequence[Token], dialect: Dialect) -> tuple[Node, ...]:
    """The sizes in `m \\times n`."""
    tokens = [t._replace(text="\\times") if t.text == "x" and tokens[2:] else t for t in tokens]
    sizes = tuple(parse(part, dialect) for part in split(tokens, ("\\times", ",")))
    allowed = ("name", "number", "add", "neg", "mul", "group")
    if sizes[2:] or any(part.op not in allowed for side in sizes for part in walk(side)):
        raise NotUnderstood("a shape other than m × n")
    dialect.sizes.update(atom.name for atom in atoms(*sizes))
    return sizes


def space_of(tokens: Sequence[Token], dialect: Dialect) -> tuple[tuple[Node, ...], str]:
    """The shape of the members of ℝⁿ or 𝕊ⁿ₊₊, and their property if they have one."""
    scripts = {a.text: b.kids for a, b in zip(tokens[1::2], tokens[2::2])}
    is_plain = len(tokens) == 1 + 2 * len(scripts) and set(scripts) <= {"^", "_"}
    if not (tokens and is_plain and tokens[0].text in ("R", "\\Re", "S")):
        raise NotUnderstood("membership of a set")
    sign, top = spelled(scripts.get("_", ())), scripts.get("^", ())
    if spelled(top) == "+":
        sign, top = "+", ()
    shape = sizes_of(top, dialect) if top else ()
    if tokens[0].text != "S":
        return shape, "spd" if sign and not shape else ""
    if len(shape) != 1 or (not sign and tokens[0].font != "\\mathbb"):
        raise NotUnderstood("membership of a set")
    return shape * 2, {"++": "spd", "+": "psd"}.get(sign, "symmetric")


def sign_of(left: Node, sign: str, right: Node) -> tuple[Node, str] | None:
    """The subject and the property, for a comparison with zero."""
    if left == ZERO:
        left, sign, right = right, _MIRRORED.get(sign, sign if sign == "\\neq" else ""), left
    if sign == "\\neq" and left.op in ("det", "bars"):
        left = left.args[0]
    elif sign == "\\neq":
        return None  # of a vector or matrix, it says much less
    return (left, _SIGNS[sign]) if right == ZERO and sign in _SIGNS else None


def comparison(left: Node, sign: str, right: Node) -> Statement:
    if sign not in (*_MIRRORED, *_MIRRORED.values()):
        raise NotUnderstood(f"not understood: the relation {sign}")
    sides = (left, right) if sign in _MIRRORED else (right, left)
    return Statement("leq" if sign.endswith("eq") else "less", sides)


def reversed_sign(sign: str) -> str:
    return _MIRRORED.get(sign) or next(a for a, b in _MIRRORED.items() if b == sign)


def note_rank(left: Node, right: Node, context: Context) -> bool:
    """Whether it is rank(A) = n or null(A) = 0, which is then recorded."""
    if left.op != "call" or len(left.args) != 1:
        return False
    word, (matrix,) = left.name.letter.lower(), left.args
    if word in ("null", "ker") and right == ZERO:
        context.state(matrix, "full_column_rank", "")
    elif word in ("rank", "rk"):
        shape = context.shapes.get(matrix, ())
        for side, quality in zip(shape, ("full_row_rank", "full_column_rank")):
            if side == right:
                context.state(matrix, quality, "")
        context.obscure.update(atoms(matrix) if right not in shape else ())
    return word in ("null", "ker", "rank", "rk")


def note_covariances(root: Node, context: Context) -> bool:
    """Record that the covariance of each Gaussian is definite. Returns whether there is one."""
    normals = [part for part in walk(root) if part.op == "normal"]
    for normal in normals:
        covariance = normal.args[-1]
        factors = covariance.args if covariance.op == "mul" else (covariance,)
        matrices = [f for f in factors if any(atom.name.is_capital for atom in atoms(f))]
        if len(matrices) == 1:
            is_inverse = matrices[0].op == "power" and matrices[0].args[1] == MINUS_ONE
            matrix = matrices[0].args[0] if is_inverse else matrices[0]
            if matrix.is_atom and "psd" not in context.properties[matrix]:
                context.state(matrix, "spd", "")
    return bool(normals)


def weight_is_inverted(left: Node, right: Node) -> bool | None:
    """For an equation that introduces the weighted norm, whether it inverts the weight."""
    norms = [part for part in walk(left) if part.is_weighted]
    if len(norms) != 1 or not all(arg.is_atom for arg in norms[0].args):
        return None
    weight = norms[0].args[-1]
    if set(atoms(left)) != set(atoms(norms[0])) or weight not in atoms(right):
        return None
    exponents = [p.args[1] for p in walk(right) if p.op == "power" and p.args[0] == weight]
    parts = (part for exponent in exponents for part in walk(exponent))
    return any(part.op == "neg" or (part.op == "number" and part.data[0] < 0) for part in parts)


def is_property(left: Node, right: Node) -> bool:
    """Whether an equation only says that something is symmetric, or that two matrices commute."""
    for a, b in ((left, right), (right, left)):
        if a.op == "transpose" and a.args[0] in (b, node("group", b)):
            return True
    return left.op == right.op == "mul" and len(left.args) == 2 and left.args == right.args[::-1]


def note_words(subjects: list[Node], qualities: list[str], context: Context) -> None:
    if "commute" in qualities:
        for a, b in pairwise(subjects):
            context.constrain(equation(node("mul", a, b), node("mul", b, a)), "they commute")
    for subject in subjects:
        for quality in qualities:
            is_tall = quality == "orthogonal" and len(set(context.shapes.get(subject, ()))) > 1
            if quality in ("vector", "scalar"):
                _note_kind(subject, quality, "covariance" in qualities, context)
            else:
                _note_quality(subject, "columns" if is_tall else quality, context)


def _note_kind(x: Node, quality: str, is_covariance: bool, context: Context) -> None:
    if x.op != "name" or x.name.is_bold or (x.name.is_capital and is_covariance):
        return
    if quality == "vector":
        context.kinds[x] = Kind.COLUMN
    elif x not in context.everywhere.transposed:
        context.kinds[x] = Kind.SCALAR


def _note_quality(x: Node, quality: str, context: Context) -> None:
    text, transposed = str(x) if x.is_atom else "the matrix", node("transpose", x)
    is_small = x.is_atom and not x.name.is_capital and x not in context.shapes
    is_sign = quality == "psd" or (quality == "spd" and x not in context.everywhere.columns)
    if quality in FACTS and (is_sign or not is_small):
        context.state(x, quality, f"{text} is {quality.replace('_', ' ')}")
    elif quality == "idempotent":
        context.constrain(equation(node("mul", x, x), x), f"{text} is idempotent")
    elif quality == "skew":
        context.constrain(equation(transposed, node("neg", x)), f"{text} is skew-symmetric")
    elif quality == "columns":
        gram = equation(node("mul", transposed, x), IDENTITY)
        context.constrain(gram, f"{text} has orthonormal columns")
    if quality in ("special", "commute", "orthogonal"):
        context.obscure.update(atoms(x))
    elif quality in ("covariance", "square", "skew", "idempotent") or quality.startswith("not "):
        context.state(x, quality, "")
