"""Mended formulas in the author's own notation: what was not changed is quoted as written."""

import re
from collections.abc import Callable, Container, Sequence
from contextlib import suppress

from ..terms import graph as g
from ..terms.facts import Fact
from ..terms.graph import Term
from ..terms.names import latex_name
from ..terms.printing import latex
from .dialect import Dialect
from .document import Source
from .grammar import parse
from .readings import Reading
from .syntax import Node, walk
from .tidy import tidy
from .tokens import Macros, Stream, tokenize

Quote = Callable[[Node], str | None]
_TRANSPOSE = re.compile(
    r"\^\{?(T|\\top|\\intercal|\\T\b|\\(?:mathrm|mathsf|text)\s*\{?T\}?|\{\\rm T\})"
)


def one_line(text: str) -> str:
    """Source text without comments, alignment marks and line breaks."""
    if "matrix" not in text and "array" not in text:
        text = re.sub(r"\\\\|&|\\nonumber|\\notag", " ", text)
    return " ".join(re.sub(r"(?<![\\\d])%.*", "", text).split())


def quoter(source: Source, macros: Macros, dialect: Dialect) -> Quote:
    def quote(part: Node) -> str | None:
        """The text of a part, unless it comes from within a macro and so reads differently."""
        text = one_line(source.text[slice(*part.span)])
        with suppress(ValueError):
            if parse(tidy(list(Stream(tokenize(text), macros))), dialect) == part:
                return text
        return None

    return quote


def transpose_mark(source: Source, dialect: Dialect) -> str:
    if match := _TRANSPOSE.search(source.text):
        return match[1] if match[1].count("{") == match[1].count("}") else match[1].rstrip("}")
    others = sorted(dialect.transposes - {"T", "\\top"})
    return others[0].replace("'", "\\prime") if others else "\\top"


def worded(term: Term, reading: Reading, sides: Sequence[tuple[Node, Quote]], mark: str) -> str:
    """LaTeX for a term that shares parts with the sides of a reading."""
    values = dict(reversed(reading.builder.values))
    written: dict[Term, tuple[Node, Quote]] = {}
    for side, quote in sides:
        for part in walk(side):
            if part in values and part.op not in ("number", "add", "neg", "reciprocal"):
                own = values[part].term()
                written.setdefault(own, (part, quote))
    texts, negative = {}, set()
    for own in g.walk(term):
        # A term of a sum is quoted without its sign.
        key = -own if own.op == "mul" and -own in written else own
        part, quote = written.get(key, (None, None))
        if part and quote and key.op not in ("add", "number") and (text := quote(part)):
            texts[own] = text
            negative.update([own] * (key is not own))
    shown = _printed(term, texts, mark, negative)
    return re.sub(r"\\(left|right)(?=[()])", "", shown)


def as_read(fact: Fact) -> str:
    """A statement in LaTeX, with the size of every I and 0."""
    return _printed(fact, {}, "\\top")


def _printed(
    item: Fact | Term, texts: dict[Term, str], mark: str, negative: Container[Term] = ()
) -> str:
    """Each name and each of `texts` is printed as a made-up name, and then exchanged for it."""
    spelt: dict[str, str] = {}
    done: dict[Term, Term] = {}
    for term in g.walk(*(item.args if isinstance(item, Fact) else [item])):
        text = texts.get(term) or (term.data if term.op in ("variable", "let") else "")
        if text and (term.args or term in texts or latex_name(text) != text):
            is_raised = "^" in text or "'" in text or (bool(term.args) and term.op != "let")
            stand_in = f"Q_{{{900 + len(spelt)}}}" + "^{a}" * is_raised
            spelt[stand_in] = text
            variable = g.variable(stand_in, term.shape)
            done[term] = -variable if term in negative else variable

    def disguised(root: Term) -> Term:
        return g.substitute(root, done)

    printed = latex(item.map(disguised) if isinstance(item, Fact) else disguised(item))
    printed = printed.replace("\\top", mark)
    return re.sub(r"Q_\{\d+\}(\^\{a\})?", lambda match: spelt.get(match[0], match[0]), printed)
