"""Tidy tokens to an expression. Products keep their order, and whatever is in doubt is refused.

The grammar is recursive descent because it depends on context: a bar opens or closes, a bracket
after a name multiplies or applies, and a superscript labels or operates.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from ..formats.tokens import NotUnderstood, Token
from .brackets import CLOSERS, depths, split
from .dialect import Dialect
from .products import product_of
from .scripts import Scripts, Tokens, letter_name, raised, scripted_name
from .spellings import ACCENTS, BOLD, FUNCTIONS, WORD, is_letter
from .syntax import (
    CONSTANT,
    DIFFERENTIAL,
    HALF,
    ZERO,
    Name,
    Node,
    atoms,
    negated,
    node,
    number,
    spelled,
)
from .tidy import DEEPEST

MOST_DIGITS = 60
MOST_SCRIPTS = 6
_FUNCTIONS = {name[1:]: name[1:] for name in FUNCTIONS} | {
    "ln": "log", "trace": "tr", "arctan": "atan", "vec": "vec", "pinv": "pinv", "logdet": "logdet",
    "gamma": "gamma",
}  # fmt: skip
_MOMENTS = {"E": "E", "cov": "Cov", "var": "Var"}
_FUNCTION_LETTERS = {*"fghpq", "\\phi", "\\varphi", "\\psi", "\\rho", "\\ell", "\\pi"}
_INDEX = re.compile(r"(?:[ijkntNT](?:[-+]\d+)?|\d+)(?:[|/][ijkntNT](?:[-+]\d+)?)?|[-+]")
_INFIX = {"\\otimes": "kron", "\\odot": "hadamard"}
_SPACES = ("\\;", "\\quad", "&", "\\\\")
_TIMES = ("\\cdot", "\\times", "*")
_CONSTANTS = ("const", "constant", "constants", "consts", "cst", "cte")
_NAMED = {"\\int": "an integral", ",": "a list"} | dict.fromkeys(
    ("\\dots", "\\vdots", "\\ddots"), "dots"
)


def parse(tokens: Tokens, dialect: Dialect, depth: int = 0) -> Node:
    return _Parser(tokens, dialect, depth).whole()


def arguments(tokens: Tokens) -> list[list[Token]]:
    """The arguments in `x | m, C`. A bar parts them unless it is one of a pair."""
    bars = [t for t, depth in zip(tokens, depths(tokens)) if t.text in ("|", "\\|") and not depth]
    if len(bars) % 2:
        tokens = [t._replace(text=",") if t is bars[0] else t for t in tokens]
    return split([t for t in tokens if t.text != "\\;"], (",", ";", "\\mid"))


class _Parser:
    def __init__(self, tokens: Tokens, dialect: Dialect, depth: int) -> None:
        self.tokens = [token for token in tokens if token.text not in _SPACES]
        self.written = tokens
        self.dialect, self.depth, self.at = dialect, depth, 0
        self.bars: list[str] = []  # those that are open

    def peek(self, ahead: int = 0) -> str:
        index = self.at + ahead
        return self.tokens[index].text if index < len(self.tokens) else ""

    def take(self) -> Token:
        if not self.peek():
            raise NotUnderstood("an expression that breaks off")
        self.at += 1
        return self.tokens[self.at - 1]

    def sub(self, tokens: Tokens) -> Node:
        return parse(tokens, self.dialect, self.depth + 1)

    def spanned(self, result: Node, first: int) -> Node:
        tokens = self.tokens[first : self.at]
        return replace(result, span=(min(t.start for t in tokens), max(t.end for t in tokens)))

    def whole(self) -> Node:
        result = self.sum()
        if self.peek():
            raise self.refusal(self.take())
        return result

    def refusal(self, token: Token) -> NotUnderstood:
        text = token.text.strip()
        if text in ACCENTS:
            return NotUnderstood(f"{text} over {spelled(token.kids)[:40]}")
        if token.font == WORD or " " in text:
            return NotUnderstood(text if text.startswith("a ") else f"the words “{text[:40]}”")
        return NotUnderstood(_NAMED.get(text, f"the notation {text}"))

    def sum(self) -> Node:
        first = self.at
        parts: list[Node] = []
        while not parts or self.peek() in ("+", "-"):
            is_negative = False
            while self.peek() in ("+", "-"):
                is_negative ^= self.take().text == "-"
            part = self.infix()
            parts.append(negated(part) if is_negative else part)
        return self.spanned(node("add", *parts) if parts[1:] else parts[0], first)

    def infix(self) -> Node:
        parts, signs = [self.product()], set()
        while self.peek() in _INFIX:
            signs.add(self.take().text)
            parts.append(self.product())
        if not signs:
            return parts[0]
        # Authors disagree on how tightly ⊙ binds, but let a product bind tighter than ⊗.
        if len(signs) > 1 or ("\\odot" in signs and any(part.op == "mul" for part in parts)):
            raise NotUnderstood("⊙ beside another product without brackets")
        return node(_INFIX[signs.pop()], *parts)

    def is_at_end(self) -> bool:
        text = self.peek()
        return text in ("", "+", "-", *_INFIX) or (bool(self.bars) and text == self.bars[-1])

    def product(self, is_argument: bool = False) -> Node:
        """As a function's argument, a product stops at the next function or explicit sign."""
        first, factors = self.at, [self.factor()]
        signs: dict[int, str] = {}
        while not self.is_at_end():
            if is_argument and (self.peek() in (*_TIMES, "/") or self.function_name()):
                break
            if self.peek() == "/":
                self.take()
                factors.append(node("reciprocal", self.factor()))
                if not self.is_at_end() and self.is_ambiguous_divisor(factors):
                    raise NotUnderstood("a/bc, which may mean a/(bc) or (a/b)c")
            elif self.peek() in _TIMES:
                signs[len(factors)] = self.take().text
                is_negative = self.peek() == "-" and self.take()
                factors.append(negated(self.factor()) if is_negative else self.factor())
            else:
                factors.append(self.factor())
        return self.spanned(product_of(factors, signs), first)

    def is_ambiguous_divisor(self, factors: list[Node]) -> bool:
        if self.peek() in (*_TIMES, "/") or self.function_name():
            return False
        name = letter_name(self.tokens[self.at])
        is_scalar = name and not name.is_capital and not name.is_bold
        return bool(is_scalar) or (not name and factors[-1].args[0].op != "number")

    def scripts(self) -> Scripts:
        sub: Tokens = ()
        sups: list[Tokens] = []
        while self.peek() in ("_", "^", "'"):
            token = self.take()
            if token.text == "_":
                comma = [Token(",")] if sub else []
                sub = [*sub, *comma, *self.take().kids]
            elif kids := (self.take().kids if token.text == "^" else [token]):
                sups.append(kids)
            if len(sups) > MOST_SCRIPTS:
                raise NotUnderstood(f"over {MOST_SCRIPTS} superscripts in a row")
        return Scripts(sub, sups)

    def raised(self, base: Node, sups: list[Tokens]) -> Node:
        for tokens in sups:
            base = raised(base, tokens, self.dialect, self.sub)
        return base

    def factor(self) -> Node:
        self.depth += 1
        if self.depth > DEEPEST:
            raise NotUnderstood(f"nesting over {DEEPEST // 2} deep")
        first = self.at
        base = self.spanned(self.primary(), first)
        sub, sups = self.scripts()
        if sub:
            raise NotUnderstood("an entry or index of a bracketed expression")
        self.depth -= 1
        return self.spanned(self.raised(base, sups), first)

    def enclosed(self) -> list[Token]:
        """What stands between the bracket here and its partner."""
        opener, start, depth = self.take(), self.at, 1
        while depth:
            if not self.peek():
                raise NotUnderstood("unbalanced brackets")
            text = self.take().text
            depth += (text in CLOSERS) - (text in CLOSERS.values())
        closer = self.tokens[self.at - 1]
        if closer.text != CLOSERS[opener.text]:
            raise NotUnderstood("unbalanced brackets")
        if opener.text != "[":
            return self.tokens[start : self.at - 1]
        # With its spaces, which may part the blocks of [A \ B].
        ends = [i for i, token in enumerate(self.written) if token is opener or token is closer]
        return list(self.written[ends[0] + 1 : ends[-1]])

    def primary(self) -> Node:
        text = self.peek()
        if function := self.function_name():
            return self.function(function)
        if text in CLOSERS:
            return self.bracketed(text, self.enclosed())
        token = self.take()
        if text in ("|", "\\|"):
            return self.between_bars(text)
        if text.isascii() and (text.isdigit() or text == ".") and token.font != WORD:
            return self.number(token)
        if text == "{":
            return self.sub(token.kids)
        if text == "at" and token.kids:
            sub, sups = self.scripts()
            if len(parts := split(sub, ("=",))) != 2 or sups:
                raise NotUnderstood("an evaluation at several points")
            return node("at", self.sub(token.kids), *map(self.sub, parts))
        if text == "matrix":
            return self.block([[cell.kids for cell in row.kids] for row in token.kids])
        if text == "\\frac":
            return self.fraction(self.take().kids, self.take().kids)
        if text == "\\sqrt" and self.peek() == "{":
            return node("power", self.sub(self.take().kids), HALF)
        if text == "d" and not token.font and self.is_differential():
            return node("derivative", self.factor(), DIFFERENTIAL)
        if text == "\\nabla":
            return self.gradient()
        if text in ("\\sum", "\\prod"):
            return self.indexed(text)
        if token.font == WORD and text.strip().lower() in _CONSTANTS:
            return CONSTANT
        if text == "\\lim":
            return self.limit()
        if text == "\\infty":
            return node("infinity")
        if text in ACCENTS and token.kids[1:] and token.kids[1].text in ("_", "^"):
            # The accent of \hat{x_k} belongs to the x.
            self.tokens[self.at : self.at] = token.kids[1:]
            token = token._replace(kids=token.kids[:1])
        if name := letter_name(token):
            return self.named(name, token)
        raise self.refusal(token)

    def number(self, first: Token) -> Node:
        digits = first.text
        if digits == self.peek() == ".":
            raise NotUnderstood("dots")
        while self.peek().isdigit() or (self.peek() == "." and self.peek(1).isdigit()):
            digits += self.take().text
        if not re.fullmatch(r"[0-9]*\.?[0-9]+", digits) or len(digits) > MOST_DIGITS:
            raise NotUnderstood(f"the number {digits[:20]}")
        if digits == "0" or (digits == "1" and first.font):
            if first.font not in ("", BOLD):
                raise NotUnderstood(f"the notation {first.font}{{{digits}}}")
            return self.constant("zero" if digits == "0" else "ones", self.scripts())
        scale = Fraction(1, 100 if self.peek() == "\\%" and self.take() else 1)
        step = scale / 10 ** len(digits.partition(".")[2])
        return number(Fraction(digits) * scale, step if step < 1 else None)

    def constant(self, op: str, scripts: Scripts) -> Node:
        """I, 0 or 1, whose subscript gives its size."""
        try:
            sizes = [self.sub(part) for part in split(scripts.sub, ("\\times", ",")) if part]
        except NotUnderstood:
            sizes = []
        return self.raised(node(op, data=tuple(sizes) or None), scripts.sups)

    def between_bars(self, bar: str) -> Node:
        is_doubled = bar == "|" and self.peek() == "|" and bool(self.take())
        self.bars.append(bar)
        inside = self.sum()
        self.bars.pop()
        if any(self.take().text != bar for _ in range(1 + is_doubled)):
            raise NotUnderstood("unbalanced bars")
        return node("bars", inside) if bar == "|" and not is_doubled else self.norm(inside)

    def norm(self, inside: Node) -> Node:
        sub, sups = self.scripts()
        kind = spelled(sub)
        if kind in ("", "2", "F", "Fro", "fro"):
            result = node("norm", inside, data="F" if kind[:1] in ("F", "f") else None)
        else:
            result = node("norm", inside, self.weight(sub, "norm"))
        return self.raised(result, sups)

    def weight(self, sub: Tokens, what: str) -> Node:
        kind = spelled(sub)
        is_space = re.match(r"[LH][\^_]\{\d|\\ell|\\infty", kind) or sub[0].font not in ("", BOLD)
        weight = ZERO if is_space else self.sub(sub)
        if not any(atom.name.is_capital for atom in atoms(weight)):
            raise NotUnderstood(f"the {what} with subscript {kind}")
        return weight

    def bracketed(self, opener: str, tokens: list[Token]) -> Node:
        if opener == "\\lVert":
            return self.norm(self.sub(tokens))
        if opener == "\\lvert":
            ends = [token.text for token in (*tokens[:1], *tokens[-1:])]
            if ends == ["\\lvert", "\\rvert"] and all(depths(tokens)):
                return self.norm(self.sub(tokens[1:-1]))
            return node("bars", self.sub(tokens))
        if opener == "\\langle":
            parts, (sub, sups) = split(tokens, (",",)), self.scripts()
            if len(parts) != 2:
                raise NotUnderstood("angle brackets that are not an inner product")
            is_plain = spelled(sub) in ("", "2", "F")
            weights = [] if is_plain else [self.weight(sub, "inner product")]
            return self.raised(node("inner", *map(self.sub, parts), *weights), sups)
        if opener == "[":
            is_spaced = not any(len(split(tokens, [sign])) > 1 for sign in "+-,")
            gaps = (",", "\\;", "\\quad") if is_spaced else (",",)
            grid = [[cell for cell in split(row, gaps) if cell] for row in split(tokens, (";",))]
            if sum(map(len, grid)) > 1:
                return node("doubtful", self.block(grid))
        inside = self.sub(tokens)
        return node("group", inside) if inside.op == "mul" else inside

    def block(self, grid: Sequence[Sequence[Tokens]]) -> Node:
        if len({len(row) for row in grid}) != 1 or not all(cell for row in grid for cell in row):
            raise NotUnderstood("a matrix with empty or missing entries")
        return node("block", *(self.sub(cell) for row in grid for cell in row), data=len(grid[0]))

    def function_name(self) -> str:
        if not self.peek():
            return ""
        token = self.tokens[self.at]
        is_function = token.font == WORD or token.text in FUNCTIONS
        return _FUNCTIONS.get(token.text.strip("\\ ").lower(), "") if is_function else ""

    def function(self, name: str) -> Node:
        self.take()
        sub, sups = self.scripts()
        if sub or any(spelled(sup) != "2" for sup in sups):
            raise NotUnderstood(f"{name} with a script")
        if self.peek() in ("(", "[", "\\{"):
            start = self.at
            argument = self.bracketed(self.peek(), self.enclosed())
            if self.peek() == "^" and name not in ("det", "vec", "exp", "pinv"):
                # tr(A)^2 squares the trace. Of log(x)^2 and tr(A + B)^{-1} one cannot tell.
                script = spelled(self.tokens[self.at + 1].kids)
                if script in self.dialect.transposes:
                    self.at = start
                    argument = self.product(is_argument=True)
                elif self.dialect.known is None and (name, script) != ("tr", "2"):
                    raise NotUnderstood(f"{name}(…)^{{{script}}}, which has two readings")
        elif self.peek() in ("{", "|", "\\lvert") or self.function_name():
            argument = self.factor()
        else:
            argument = self.product(is_argument=True)
            if self.peek() == "/" and self.peek(1) not in FUNCTIONS:
                raise NotUnderstood(f"{name} a/b, which may mean {name}(a/b) or ({name} a)/b")
        if name == "logdet":
            name, argument = "log", node("det", argument)
        is_own = name in ("tr", "det", "vec", "pinv")
        result = node(name, argument) if is_own else node("function", argument, data=name)
        return self.raised(result, sups)

    def fraction(self, above: Tokens, below: Tokens) -> Node:
        signs = {part[0].text for part in (above, below) if part}
        if not (signs <= {"d", "\\partial"} and above and below[1:] and below[1].text != "_"):
            return node("mul", self.sub(above), node("reciprocal", self.sub(below)))
        is_second = spelled(above[1:3]) == "^{2}"
        body = above[3 if is_second else 1 :]
        variables = [self.sub(part) for part in split(below[1:], signs)]
        found = atoms(*variables)
        if len(found) != 1 or found[0].op != "name" or (len(variables) > 1) > is_second:
            raise NotUnderstood("a mixed derivative")
        variable = found[0]
        is_in_square = not is_second and variables[0] == node("power", variable, number(2))
        is_plain = is_second or variables[0] in (variable, node("transpose", variable))
        if not is_plain and not is_in_square:
            raise NotUnderstood("a derivative with respect to an expression")
        op = "hessian" if is_second else "derivative"
        result = node(op, self.sub(body), variable) if body else self.differentiated(op, variable)
        # By the chain rule, ∂/∂σ² is ∂/∂σ over 2σ.
        return node("mul", result, HALF, node("reciprocal", variable)) if is_in_square else result

    def is_differential(self) -> bool:
        """Whether the d just taken is the sign in dX or d(AB), and not a number or function."""
        if self.dialect.known is not None or not self.peek():
            return False
        if self.function_name():  # d log|X| opens a formula, but d log 2π is a term
            rest = self.tokens[self.at :]
            return self.at == 1 and any(t.text[-1].isupper() or t.text == "\\Sigma" for t in rest)
        if self.peek() == "(":
            return not self.is_call(Name("d")) or self.peek(2) == "^"
        return is_letter(self.tokens[self.at])

    def gradient(self) -> Node:
        sub, sups = self.scripts()
        order = "".join(map(spelled, sups))
        variable = self.sub(sub) if sub else None
        if order not in ("", "2") or (variable and variable.op != "name"):
            raise NotUnderstood("this kind of derivative")
        return self.differentiated("hessian" if order else "gradient", variable)

    def differentiated(self, op: str, variable: Node | None) -> Node:
        """The sign reaches over one function, as in ∇f(x)ᵀd, or else over the whole product."""
        start, first = self.at, self.factor()
        core = first.args[0] if first.op == "transpose" else first
        after, self.at = self.at, start
        body = self.product()
        if core.op == "call" or (core.op == "name" and variable not in atoms(body)):
            self.at, body = after, core
        result = node(op, body, *[variable] if variable else [])
        return node("transpose", result) if body is core and core is not first else result

    def indexed(self, sign: str) -> Node:
        """A sum or product over an index. It reaches to the next plus or minus."""
        sub, sups = self.scripts()
        start, body = self.at, self.product()
        name = Name(sign, sub=spelled(sub), sup="".join(map(spelled, sups)))
        return node("operator", body, data=(name, spelled(self.tokens[start : self.at], True)))

    def limit(self) -> Node:
        parts = split(self.scripts().sub, ("\\to",))
        if len(parts) != 2:
            raise NotUnderstood("a limit without its variable")
        point = parts[1][:-2] if spelled(parts[1][-2:]) == "^{+}" else parts[1]
        return node("limit", self.product(), self.sub(parts[0]), self.sub(point))

    def prefixed(self, name: Name) -> Name:
        """Δx is one name, but Δ(AB) and Df(x) are not names at all."""
        is_prefix = name.letter == "\\Delta"
        is_prefix |= name.letter == "\\delta" and self.dialect.is_delta_a_prefix
        is_before_letter = bool(self.peek()) and is_letter(self.tokens[self.at])
        if is_prefix and is_before_letter:
            letter = self.take()
            return Name(f"{name.letter} {letter.text}", letter.font)
        if is_prefix and self.peek() == "(":
            raise NotUnderstood("an increment")
        if name == Name("D") and self.peek() in _FUNCTION_LETTERS and self.peek(1) == "(":
            raise NotUnderstood("the derivative D")
        return name

    def named(self, name: Name, token: Token) -> Node:
        if self.dialect.known is None:
            name = self.prefixed(name)
        scripts = self.scripts()
        is_known = name in (self.dialect.known or ()) and not scripts.sub
        is_identity = name.letter in ("I", "Id") and not name.accents and name.font != "\\mathcal"
        if is_identity and not is_known and not (self.peek() == "(" and self.is_call(name)):
            return self.constant("identity", scripts)
        if self.peek() in ("(", "[", "\\{") and (result := self.operator(name, scripts)):
            return result
        name, sups = scripted_name(name, scripts, self.dialect, not self.is_at_end())
        result = node("name", data=name)
        if self.peek() in ("(", "[") and self.is_call(name):
            if not name.is_capital and any(spelled(sup) == "-1" for sup in sups):
                raise NotUnderstood("an inverse function")
            result = self.call(name, self.enclosed())
        elif token.font == WORD and self.dialect.known is None:
            if len(self.tokens) > self.at or self.depth > 1 or token is not self.tokens[0]:
                raise self.refusal(token)  # such as "+ const", or "arg min"
        elif name == Name("\\pi") and not is_known:
            result = node("pi")
        return self.raised(result if sups else self.spanned(result, self.at - 1), sups)

    def operator(self, name: Name, scripts: Scripts) -> Node | None:
        """A Gaussian or a moment, if that is what the name and its bracket are."""
        start, opener = self.at, self.peek()
        tokens = self.enclosed()
        parts = arguments(tokens)
        is_normal = name.letter in ("N", "Normal", "MVN") and len(parts) in (2, 3)
        if is_normal and not scripts.sups and (name.font or not scripts.sub):
            label = f"\\mathcal{{N}}({spelled(tokens, True)})"
            return node("normal", *map(self.sub, parts), data=label)
        moment = _MOMENTS.get(name.letter.lower() if name.letter[1:] else name.letter)
        is_plain_letter = name.letter == "E" and name.font != "\\mathbb" and opener == "("
        if moment and not name.accents and not scripts.sups and not is_plain_letter:
            law = split(scripts.sub, ("\\sim",))
            normal = self.sub(law[1]) if moment == "E" and len(law) == 2 else ZERO
            if normal.op == "normal" and len(normal.args) == 2:
                return node("expectation", self.sub(tokens), self.sub(law[0]), *normal.args)
            name = Name(moment, "\\mathrm", sub=spelled(scripts.sub))
            return replace(self.call(name, tokens), op="operator")
        self.at = start
        return None

    def is_call(self, name: Name) -> bool:
        """Whether the bracket here holds arguments, as in K(x, x), or a factor, as in H(u - v)."""
        if self.dialect.known is not None:
            return False
        start, opener = self.at, self.peek()
        if opener not in CLOSERS:
            return False
        tokens = self.enclosed()
        # In x (x^a)^T the brackets only keep two superscripts apart.
        is_guarded = self.peek() == "^" and any(token.text == "^" for token in tokens)
        self.at = start
        if _INDEX.fullmatch(spelled(tokens)) or name.font == "\\mathrm":
            return True
        count = len(arguments(tokens))
        is_ornate = name.font in ("\\mathcal", "\\mathbb")
        if opener == "[" or (count == 1 and not is_ornate and _is_factor_of(name, tokens)):
            return False
        if count > 1 or not tokens or (_is_one_name(tokens, self.dialect) and not is_guarded):
            self.dialect.functions.add((name, count))
        is_usual = name.letter in _FUNCTION_LETTERS and not name.is_bold
        return is_usual or is_ornate or (name, count) in self.dialect.functions

    def call(self, name: Name, tokens: Tokens) -> Node:
        args = []
        for part in arguments(tokens):
            try:
                args.append(self.sub(part))
            except NotUnderstood:
                args.append(node("unread"))
        return node("call", *args, data=(name, spelled(tokens, has_fonts=True)))


def _is_factor_of(name: Name, tokens: Tokens) -> bool:
    """A matrix A(θ) is often written A, and A(I + AᵀA) is then a product."""
    letters = [a.text for a, b in pairwise([*tokens, Token("")]) if b.text not in ("(", "_")]
    is_sum = len(split(tokens, ("+", "-"))) > 1
    return name.is_capital and is_sum and name.letter in letters and "I" in (t.text for t in tokens)


def _is_one_name(tokens: Tokens, dialect: Dialect) -> bool:
    is_scripted = all(token.text in ("_", "^", "{", "'") for token in tokens[1:])
    sups = [spelled(b.kids) for a, b in pairwise(tokens) if a.text == "^"]
    is_operated = any(sup in dialect.transposes or re.match(r"-?[\dT]|-\\", sup) for sup in sups)
    return bool(letter_name(tokens[0])) and is_scripted and not is_operated
