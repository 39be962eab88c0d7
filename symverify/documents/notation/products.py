"""What a row of factors means. Between vectors, a dot or a cross is not the usual product."""

from collections.abc import Sequence

from .syntax import Name, Node, atoms, node


def product_of(factors: Sequence[Node], signs: dict[int, str]) -> Node:
    """`signs` holds those that are written, by the index of the factor that follows."""
    if not factors[1:]:
        return factors[0]
    plain = node("mul", *factors)
    if "*" in signs.values() and sum(factor.op == "transpose" for factor in factors) > 1:
        return node("doubtful", plain)  # some write a star for a product of their own
    for cut, sign in signs.items():
        left, right = _vector_in(factors[cut - 1]), _vector_in(factors[-1])
        is_alike = left and right and left.is_bold == right.is_bold
        if is_alike and left and (left.is_bold or len(factors) == 2):
            if sign != "\\cdot" or len(signs) > 1:
                return node("doubtful", plain) if sign != "*" else plain
            return node("dot", product_of(factors[:cut], {}), product_of(factors[cut:], {}))
    return plain


def _vector_in(factor: Node) -> Name | None:
    """The small letter that it ends in, if it may be a vector."""
    names = atoms(factor) if factor.op in ("name", "add", "group", "gradient") else []
    return names[-1].name if names and not names[-1].name.is_capital else None
