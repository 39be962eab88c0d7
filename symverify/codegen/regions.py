"""Cuts a long formula into regions of bounded size, so that work on it stays linear."""

from collections.abc import Sequence

from ..terms import graph as g
from ..terms.graph import Term

_LARGEST = 250  # in nodes of the tree that a region stands for
_DEEPEST = 30


def landmarks(roots: Sequence[Term]) -> dict[Term, None]:
    """The subterms at which regions end, innermost first. Later regions see only their values.

    A short formula has none, whatever names it uses. A recursion is cut at its states, so that
    its steps come out alike.
    """
    terms = g.walk(*roots)
    return _cuts(terms, _states(terms)) if _cuts(terms, set()) else {}


def _cuts(terms: Sequence[Term], states: set[Term]) -> dict[Term, None]:
    found: dict[Term, None] = {}
    nodes: dict[Term, int] = {}
    depth: dict[Term, int] = {}
    for term in terms:
        inside = [arg for arg in term.args if arg not in found]
        nodes[term] = 1 + sum(nodes[arg] for arg in inside)
        depth[term] = 1 + max((depth[arg] for arg in inside), default=0)
        is_large = nodes[term] > _LARGEST * (1 if term.op == "let" else 8)
        if term in states or is_large or depth[term] > _DEEPEST:
            found[term] = None
    return found


def _states(terms: Sequence[Term]) -> set[Term]:
    """The named terms, less those that are only a stage within one step.

    A gain K is such a stage: it is made from P, and the name that uses it uses P as well.
    """
    names = {term for term in terms if term.op == "let"}
    inputs = {
        name: {arg for part in (name, *g.walk(*name.args, skip=names)) for arg in part.args} & names
        for name in names
    }
    stages = {
        used for name in names for used in inputs[name] if not inputs[name].isdisjoint(inputs[used])
    }
    return names - stages
