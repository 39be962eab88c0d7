"""Which tokens stand inside brackets."""

from collections.abc import Container, Iterator, Sequence

from ..formats.tokens import Token

CLOSERS = {
    "(": ")", "[": "]", "\\{": "\\}", "\\langle": "\\rangle", "\\lvert": "\\rvert",
    "\\lVert": "\\rVert",
}  # fmt: skip
_CLOSING = frozenset(CLOSERS.values())


def depths(tokens: Sequence[Token]) -> Iterator[int]:
    """The number of brackets around each token, a bracket counting as inside itself."""
    depth = 0
    for token in tokens:
        depth += token.text in CLOSERS
        yield depth
        depth -= depth > 0 and token.text in _CLOSING


def split(tokens: Sequence[Token], separators: Container[str]) -> list[list[Token]]:
    """Cut at the separators that stand outside brackets."""
    parts: list[list[Token]] = [[]]
    for token, depth in zip(tokens, depths(tokens)):
        if token.text in separators and not depth:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts
