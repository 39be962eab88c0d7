"""The texts that are one slip of the pen away from a formula."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ..formats.tokens import Token
from .brackets import CLOSERS
from .scripts import letter_name
from .syntax import spelled

# What may have been meant by each superscript, with T for the author's transpose.
_SUPERSCRIPTS = {
    "-1": ("", "T", "-T"), "T": ("", "-1", "-T"), "-T": ("-1", "T"), "2": ("", "-2"),
    "-2": ("2", "-1"), "1/2": ("-1/2", ""), "-1/2": ("1/2", "-1"),
}  # fmt: skip


class Change(NamedTuple):
    """New text for a stretch of the source."""

    start: int
    end: int
    text: str


class Edit(NamedTuple):
    changes: tuple[Change, ...]  # from left to right
    is_transpose: bool = False  # it only adds, removes or moves one

    def applied(self, source: str, start: int, end: int) -> str:
        parts = []
        for change in self.changes:
            parts += [source[start : change.start], change.text]
            start = change.end
        return "".join([*parts, source[start:end]])


class _Factor(NamedTuple):
    """A letter, number, fraction or closing bracket, with its scripts."""

    first: Token
    end: int
    superscript: Change | None  # the last, with its present text


def edits(tokens: Sequence[Token], transposes: set[str], mark: str) -> Iterator[Edit]:
    """The commonest first. `mark` is the one of `transposes` that the author types."""
    rows = list(_rows(tokens))
    factors = [factor for row in rows for factor in _factors(row, transposes)]
    for row in rows:
        yield from (Edit((change,)) for change in _signs(row))
    for factor in factors:
        for old, new in _other_superscripts(factor):
            yield Edit((_raised(factor, new, mark),), {old, new} == {"", "T"})
    for pair in pairwise(factors):
        scripts = [factor.superscript.text if factor.superscript else "" for factor in pair]
        if set(scripts) == {"", "T"} and pair[0].end <= pair[1].end:
            yield Edit(tuple(_raised(f, new, mark) for f, new in zip(pair, scripts[::-1])), True)
    for factor in factors:
        if factor.first.text not in CLOSERS.values():
            yield Edit((Change(factor.first.start, factor.end, ""),))


def _rows(tokens: Sequence[Token]) -> Iterator[Sequence[Token]]:
    """The tokens, and those in each fraction, root or cell among them."""
    yield tokens
    for before, token in pairwise([Token(""), *tokens]):
        if token.text in ("{", "matrix", "row") and before.text not in ("^", "_"):
            yield from _rows(token.kids)


def _signs(row: Sequence[Token]) -> Iterator[Change]:
    for before, token in pairwise([Token("("), *row]):
        is_first = before.text in CLOSERS
        if token.text in ("+", "-"):
            other = "-" if token.text == "+" else "" if is_first else "+"
            yield Change(token.start, token.end, other)
        elif is_first and token.text not in ("{", "matrix", "row"):
            yield Change(token.start, token.start, "-")


def _factors(row: Sequence[Token], transposes: set[str]) -> Iterator[_Factor]:
    for index, first in enumerate(row):
        is_operand = letter_name(first) or first.text.isdigit() or first.text in CLOSERS.values()
        if first.text == "\\frac":
            yield _Factor(first, row[index + 2].end, None)
        elif is_operand:
            end, superscript, rest = first.end, None, row[index + 1 : index + 7]
            while rest and rest[0].text in ("^", "_", "'"):
                sign, script = rest[0], rest[0] if rest[0].text == "'" else rest[1]
                text = spelled(script.kids) or script.text
                if sign.text != "_":
                    is_transpose = text.removeprefix("-") in transposes
                    text = text.replace(text.removeprefix("-"), "T") if is_transpose else text
                    superscript = Change(sign.start, script.end, text)
                end, rest = max(end, script.end), rest[1 if sign is script else 2 :]
            yield _Factor(first, end, superscript)


def _other_superscripts(factor: _Factor) -> list[tuple[str, str]]:
    old = factor.superscript.text if factor.superscript else ""
    if old in _SUPERSCRIPTS:
        return [(old, new) for new in _SUPERSCRIPTS[old]]
    is_number = factor.first.text.isdigit() or factor.first.text == "\\frac"
    return [] if is_number else [("", "-1"), ("", "T")]


def _raised(factor: _Factor, script: str, mark: str) -> Change:
    """The factor with another superscript, or with one on top of its label."""
    is_bare = script == "T" and (len(mark) == 1 or mark[1:].isalpha())
    script = script.replace("T", mark)
    text = "" if not script else f"^{script} " if is_bare else f"^{{{script}}}"
    old = factor.superscript
    if old and old.text in _SUPERSCRIPTS:
        return Change(old.start, old.end, text or " ")
    return Change(factor.end, factor.end, "{}" + text if old else text)
