"""Mended formulas in the author's own notation: what was not changed is quoted as written."""

import re
from collections.abc import Container, Sequence

from ...terms import graph as g
from ...terms.facts import Fact
from ...terms.graph import Term
from ...terms.names import latex_name
from ...terms.printing import latex
from ..meaning.readings import Reading
from ..meaning.relations import Member
from ..notation.syntax import Node, walk


def worded(term: Term, reading: Reading, members: Sequence[Member]) -> str:
    """LaTeX for a term that shares parts with some members."""
    values = dict(reversed(reading.builder.values))
    written: dict[Term, tuple[Node, Member]] = {}
    for member in members:
        for part in walk(member.expression):
            if part in values and part.op not in ("number", "add", "neg", "reciprocal"):
                written.setdefault(values[part].term(), (part, member))
    texts, negative = {}, set()
    for own in g.walk(term):
        # A term of a sum is quoted without its sign.
        key = -own if own.op == "mul" and -own in written else own
        if key in written and key.op not in ("add", "number"):
            part, member = written[key]
            if text := member.scribe.quote(part):
                texts[own] = text
                if key is not own:
                    negative.add(own)
    shown = _printed(term, texts, members[0].scribe.transpose_mark, negative)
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
            is_raised = bool(re.search("[\\^'⁻ᵀ²]", text)) or (bool(term.args) and term.op != "let")
            stand_in = f"Q_{{{900 + len(spelt)}}}" + ("^{a}" if is_raised else "")
            spelt[stand_in] = text
            variable = g.variable(stand_in, term.shape)
            done[term] = -variable if term in negative else variable

    def disguised(root: Term) -> Term:
        return g.substitute(root, done)

    printed = latex(item.map(disguised) if isinstance(item, Fact) else disguised(item))
    printed = printed.replace("\\top", mark)
    return re.sub(r"Q_\{\d+\}(\^\{a\})?", lambda match: spelt.get(match[0], match[0]), printed)
