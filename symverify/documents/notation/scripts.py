"""Names, and the sub- and superscripts that either belong to a name or operate on it."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..formats.tokens import NotUnderstood, Token
from .dialect import Dialect
from .spellings import ACCENTS, WORD, is_letter
from .syntax import HALF, MINUS_ONE, Name, Node, node, spelled

Tokens = Sequence[Token]
_LABEL = re.compile(
    r"[-+*']+|\\(dagger|circ|odot|bullet|perp|pm|infty|sharp)|\(.*\)|\[.*\]|[01]|[12][12]"
    r"|(\\?[a-zA-Z]+ ?[,|]?)+([-+]\d)?"
)
_SIZE_LETTERS = frozenset("nmdNMD")
_ITERATES = frozenset([*"xyuvwzf", "\\theta", "\\mu"])


class Scripts(NamedTuple):
    sub: Tokens
    sups: list[Tokens]  # each prime is one


def letter_name(token: Token) -> Name | None:
    """The name that a letter spells, with its accents, or a word set as one."""
    if token.font == WORD:
        return Name(token.text.strip(), "\\mathrm")
    if is_letter(token):
        return Name(token.text, token.font)
    if token.text in ACCENTS and len(token.kids) == 1 and (inner := letter_name(token.kids[0])):
        return inner._replace(accents=(*inner.accents, token.text))
    return None


def scripted_name(
    name: Name, scripts: Scripts, dialect: Dialect, is_followed: bool
) -> tuple[Name, list[Tokens]]:
    """The name with its subscript and labels, and the superscripts that operate on it."""
    name = name._replace(sub=spelled(scripts.sub))
    sups = list(scripts.sups)
    while sups:
        tokens = sups[0]
        text = spelled(tokens)
        # Even where a star transposes matrices, x^* by itself is a name.
        is_label = text in ("*", "'", "t") and not name.is_capital
        is_label &= not is_followed or dialect.has_usual_transpose
        if not is_label and _is_operation(name, text, dialect):
            break
        # A label and an operation may share one superscript, as in x^{*T}.
        for cut in (1, 2):
            label, rest = spelled(tokens[:-cut]).rstrip(","), spelled(tokens[-cut:])
            is_inverse = rest == "-1" and label.endswith((")", "*", "-", "+"))
            is_transpose = rest in ("T", "\\top") and not re.search("[A-Z]$", label)
            if (is_inverse or is_transpose) and _LABEL.fullmatch(label):
                return name._replace(sup=name.sup + label), [tokens[-cut:], *sups[1:]]
        if not _LABEL.fullmatch(text):
            break
        name = name._replace(sup=name.sup + text)
        sups.pop(0)
    return name, sups


def _is_operation(name: Name, text: str, dialect: Dialect) -> bool:
    if dialect.known is not None:
        if name._replace(sup=name.sup + text) in dialect.known:
            return False
        if name in dialect.known:
            return True
    if text in dialect.transposes or (name.is_capital and text in dialect.pseudoinverses):
        return True
    if text in ("-T", "-\\top"):
        return name.letter not in dialect.priors
    if name == Name("e") and not re.fullmatch(r"[-+*']|\(\w\)|[abfk]", text):
        return True
    letters = set(re.findall(r"\\?[a-zA-Z]+", text))
    if letters and text[0] not in "([" and not name.is_bold and name.letter not in _ITERATES:
        is_declared = all(Name(letter) in dialect.sizes for letter in letters)
        return is_declared or (not name.is_capital and letters <= _SIZE_LETTERS)
    return False


def raised(base: Node, tokens: Tokens, dialect: Dialect, parse: Callable[[Tokens], Node]) -> Node:
    """A superscript as an operation."""
    text = re.sub(r"\\frac\{(T|\\top)\}\{2\}", r"\1/2", spelled(tokens))
    marks = "|".join(map(re.escape, dialect.transposes | {"\\top"}))
    if match := re.fullmatch(rf"(-1?)?,?(?:{marks})(/2)?", text):
        base = node("power", base, HALF) if match[2] else base
        return node("transpose", node("power", base, MINUS_ONE) if match[1] else base)
    if text in ("+", "\\dagger"):
        return node("pinv", base)
    if re.search(r"[*']|\\top|^[-H]$", text) or (base.op != "name" and re.match(r"\(\w\)$", text)):
        raise NotUnderstood(f"the superscript {text}")
    if base == node("name", data=Name("e")) and Name("e") not in (dialect.known or ()):
        return node("function", parse(tokens), data="exp")
    return node("power", base, parse(tokens))
