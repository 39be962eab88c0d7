"""Cuts formulas into chains of relations, across rows and across displays."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..formats.document import Formula
from ..formats.tokens import NotUnderstood, Token
from .brackets import depths
from .spellings import WORD
from .tidy import tidy

LONGEST_FORMULA = 20_000  # tokens
ORDERS = ("\\leq", "\\geq", "<", ">", "\\preceq", "\\succeq", "\\prec", "\\succ")
SIGNS = ("=", ":=", *ORDERS, "\\in", "\\sim", "\\approx", "\\propto", "\\neq", "\\to", "\\gets")
_OPERATORS = ("+", "-", "\\cdot", "\\times", "\\otimes", "\\odot", "/", "\\pm")
_STOPS = (",", ";", ".", ":", "\\implies", "\\forall", "\\exists", "\\square", "\\blacksquare")
_PROSE = re.compile(
    r"^\s*(and|or|where|with|for|if|iff|so|then|as|since|when|by|thus|hence|s\.?t\.?|i\.e\.)\s*$"
    r"|\S\s+\S|^\s*\(|[:,.]\s*$|[^\x00-\x7f]"
)


@dataclass(eq=False)
class Side:
    """An expression in a chain, with the sign before it unless it is the first."""

    tokens: list[Token]
    formula: Formula
    sign: Token | None = None
    error: str = ""
    is_loose: bool = False  # the layout leaves doubt about where it starts or ends
    remark: str = ""  # words in the formula that introduce or annotate it


@dataclass(eq=False)
class Chain:
    sides: list[Side]
    companions: list[list[Token]] = field(default_factory=list)  # A and B in "A, B, C > 0"


class Layout:
    """Is fed the formulas in order."""

    def __init__(self) -> None:
        self.chains: dict[Formula, list[Chain]] = {}  # by where they start, bare expressions too
        self.main: Chain | None = None  # the one that a leading sign would continue

    def add(self, formula: Formula) -> None:
        self.formula, self.started = formula, self.chains.setdefault(formula, [])
        try:
            if len(formula.tokens) > LONGEST_FORMULA:
                raise NotUnderstood(f"a formula of over {LONGEST_FORMULA} tokens")
            tokens = tidy(formula.tokens)
        except NotUnderstood as error:
            signs = [token for token in formula.tokens if token.text in SIGNS]
            if not signs and formula.is_display:
                signs = formula.tokens[:1]
            sides = [Side([], formula, sign, str(error)) for sign in (None, *signs[:100])]
            self.started.append(Chain(sides))
            self.main = None if formula.is_display else self.main
            return
        self.current = self.main if formula.is_display else None
        remark = ""
        for gap, run in _chunks(tokens):
            remark += " ".join(text for text in gap if text not in ("\\\\", "\\quad", "&"))
            if run:
                self._add_chunk(gap, run, remark)
                remark = "\\exists " if "\\exists" in remark else ""
        if self.current:
            self.current.sides[-1].remark += remark

    def _add_chunk(self, gap: list[str], tokens: list[Token], remark: str) -> None:
        cuts = [i for i, d in enumerate(depths(tokens)) if not d and tokens[i].text in SIGNS]
        sides = [Side(tokens[: cuts[0] if cuts else None], self.formula, remark=remark)]
        for cut, end in zip(cuts, [*cuts[1:], None]):
            sides.append(Side(tokens[cut + 1 : end], self.formula, tokens[cut], remark=remark))
        if not cuts and (lost := _signs_in_open_brackets(tokens)):
            sides += [Side([], self.formula, sign, "unbalanced brackets") for sign in lost]
            self._start(Chain(sides), gap)
            return
        head, is_first = sides[0].tokens, not self.started and not gap
        is_new_row = "\\\\" in gap or is_first
        chain = self.main if not head and is_new_row and self.formula.is_display else self.current
        if chain and not head:
            sides[1].is_loose = chain is not self.current and not self._is_remark()
            chain.sides += sides[1:]
            self.current = chain
        elif chain and _continues(chain.sides[-1], gap, head, bool(cuts)):
            last = chain.sides[-1]
            is_joined = head[0].text in _OPERATORS or _is_open(last)
            last.is_loose |= not is_joined or (head[0].text == "-" and bool(cuts))
            last.tokens = [*last.tokens, *head]
            chain.sides += sides[1:]
        else:
            if chain and not is_first and gap and set(gap) <= {"\\\\", "&"} and not chain.sides[1:]:
                sides[0].is_loose = True
            self._start(Chain(sides), gap)

    def _is_remark(self) -> bool:
        sides = self.current.sides if self.current else []
        return bool(sides) and (
            not sides[1:] or bool(re.search("since|by|using|as", sides[0].remark))
        )

    def _start(self, chain: Chain, gap: list[str]) -> None:
        previous = self.started[-1] if self.started else None
        if previous and "," in gap and not previous.sides[1:]:
            chain.companions = [*previous.companions[-50:], previous.sides[0].tokens]
        is_leading = not self.started or "\\\\" in gap or "\\implies" in gap
        if self.formula.is_display and (is_leading or not (self.main and self.main.sides[1:])):
            self.main = chain
        self.started.append(chain)
        self.current = chain


def _signs_in_open_brackets(tokens: Sequence[Token]) -> list[Token]:
    excess = sum((token.text in "([") - (token.text in ")]") for token in tokens)
    return [token for token in tokens if token.text == "="] if excess else []


def _continues(last: Side, gap: list[str], head: Sequence[Token], has_sign: bool) -> bool:
    """Whether a run of mathematics belongs to the expression before it."""
    if not set(gap) <= {"\\\\", "\\quad", "&"}:
        return False
    if _is_open(last):
        return True
    if head[0].text in _OPERATORS:
        # A row such as "-x &= y" starts afresh, but "&- x = y" goes on.
        return head[0].text != "-" or not has_sign or (gap[-1:] in (["&"], ["\\quad"]))
    is_note = head[0].text in ("(", "[") and ("\\\\" not in gap or head[1:2] == [])
    return bool(gap) and not has_sign and not is_note and bool(last.sign)


def _is_open(side: Side) -> bool:
    """Whether an expression cannot end here."""
    return side.tokens[-1].text in _OPERATORS if side.tokens else not side.error


def _chunks(tokens: list[Token]) -> list[tuple[list[str], list[Token]]]:
    """Runs of mathematics, each with the spaces, stops and words before it."""
    chunks: list[tuple[list[str], list[Token]]] = [([], [])]
    texts = ["", *(token.text for token in tokens), "", ""]
    levels = list(depths(tokens))
    for index, (token, depth) in enumerate(zip(tokens, levels)):
        before, text, after = texts[index : index + 3]
        gap, run = chunks[-1]
        is_number = text in ".," and after.isdigit() and (before.isdigit() or text == ".")
        if depth or is_number:
            if text not in ("&", "\\\\"):
                run.append(token)
            continue
        if (text == "\\;" and after == "\\;" and run and texts[index + 3] == "\\;") or (
            text == "&" and run and _is_column_gap(run, texts[index + 2 : index + 4], before)
        ):
            text = "\\quad"
        is_prose = token.font == WORD and bool(_PROSE.search(text))
        if is_prose or text in _STOPS or text in ("\\\\", "\\quad"):
            if run:
                chunks.append(([], []))
            chunks[-1][0].append(text)
        elif text == "&":
            if gap and not run:
                gap.append(text)
        elif text != "\\;":
            run.append(token)
    return chunks


def _is_column_gap(run: list[Token], after: list[str], before: str) -> bool:
    """Whether an alignment mark parts two statements of one row."""
    is_complete = any(token.text in SIGNS for token in run[-500:]) and run[-1].text not in SIGNS
    return is_complete and before not in _OPERATORS and after[0] not in (*SIGNS, *_OPERATORS)
