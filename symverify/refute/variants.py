"""Edited versions of one side of an equality, sifted by value before any is built as a term."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import reduce
from operator import add, mul
from typing import NamedTuple

from flint import fmpq

from ..errors import ShapeError, Unsupported, check_time
from ..terms import graph as g
from ..terms.arithmetic import Diverges, Undecided, Undefined, Value
from ..terms.evaluate import Evaluator
from ..terms.graph import Term
from ..terms.reals import REALS, ball, entries, rational
from .edits import COSTS, Edits, coefficient, inverted

MOST_SITES = 300
MOST_EDITS = 8000  # at each level of likelihood
MOST_PAIRS = 15_000
FAILURES = (Undefined, Undecided, Diverges, ShapeError, Unsupported)


@dataclass(eq=False)
class Site:
    """One occurrence of a subterm. All uses of a name share the sites of its body."""

    term: Term
    parents: list["Site"] = field(default_factory=list)
    children: list["Site"] = field(default_factory=list)
    above: frozenset["Site"] = frozenset()
    rank: int = 0  # higher than those of its children
    is_bound: bool = False  # inside a binder, so it has no value of its own

    @property
    def parent(self) -> str:
        """The name of the operation or function that is applied to it."""
        if not self.parents:
            return ""
        outer = self.parents[0].term
        return outer.data if outer.op == "function" else outer.op

    def arguments(self, changed: dict["Site", Value], old: Callable[[Term], Value]) -> list[Value]:
        found = [changed[x] if x in changed else old(x.term) for x in self.children]
        return found + list(map(old, self.term.args[len(found) :]))


class Edit(NamedTuple):
    cost: float
    kinds: tuple[str, ...]
    changes: dict[Site, Term]

    @property
    def is_borrowed(self) -> bool:
        """Whether it brings in a part, which may be a copy of anything."""
        return not {"insert", "part", "unseen"}.isdisjoint(self.kinds)


def _sites(root: Term) -> list[Site]:
    """Those nearest the root, children first."""
    ranks = {term: i for i, term in enumerate(g.walk(root))}
    sites = [Site(root)]
    named: dict[Term, Site] = {}
    for site in sites:
        term = site.term
        site.rank = ranks[term]
        if len(sites) < MOST_SITES:
            # An exponent is edited with its power, and a binder's variable not at all.
            for arg in term.args[:1] if term.op in ("power", *g.BINDERS) else term.args:
                child = named.get(arg) or Site(arg)
                if not child.parents:
                    sites.append(child)
                if arg.op == "let":
                    named[arg] = child
                child.parents.append(site)
                site.children.append(child)
    sites.sort(key=lambda site: site.rank)
    for site in reversed(sites):
        site.above = frozenset(site.parents).union(*(parent.above for parent in site.parents))
        site.is_bound = any(outer.term.op in g.BINDERS for outer in site.above)
    return sites


class Variants:
    """The edits of `side` that give it the value of `target`, at the first point that tells."""

    def __init__(self, side: Term, target: Term, evaluators: list[Evaluator]) -> None:
        self.side, self.evaluators = side, evaluators
        self.sites = _sites(side)
        self.root = self.sites[-1]
        self.enters_binders = True
        self.wanted = [_mark(at, at.value(target)) for at in evaluators]
        self.tried: list[tuple[Edit, Value]] = []  # with their marks at the first point

    def leave_binders(self) -> None:
        """From now on, try no edits under a derivative, limit or mean: each is dear."""
        self.enters_binders = False
        self.tried = [
            pair for pair in self.tried if not any(site.is_bound for site in pair[0].changes)
        ]

    def singles(self, propose: Callable[[Term, str], Edits], in_groups: bool) -> list[Edit]:
        found, spent, first = [], 0, self.evaluators[0]
        before = _mark(first, first.value(self.side))
        for edit in self._edits(propose, in_groups):
            spent += _price(edit)
            if spent > MOST_EDITS:
                break
            for at, wanted in zip(self.evaluators, self.wanted):
                mark = self._marked(edit, at)
                if mark is not None:
                    if _is_close(mark, wanted):
                        found.append(edit)
                    elif at is first and not _is_close(mark, before):
                        self.tried.append((edit, mark))
                    break
        return found

    def _edits(self, propose: Callable[[Term, str], Edits], in_groups: bool) -> Iterator[Edit]:
        copies: dict[Term, list[Site]] = defaultdict(list)
        proposals: dict[tuple[Term, str], dict[Term, str]] = {}

        def proposed(site: Site) -> Iterable[tuple[Term, str]]:
            key = site.term, site.parent
            if key not in proposals:
                proposals[key] = {}
                for kind, new in propose(*key):
                    check_time()
                    if new is not site.term:
                        proposals[key].setdefault(new, kind)
            return proposals[key].items()

        for site in sorted(self.sites, key=lambda site: (site.is_bound, -site.rank)):
            is_coefficient = site.term.op == "number" and site.parent == "mul"
            if not is_coefficient and (self.enters_binders or not site.is_bound):
                copies[site.term].append(site)
                yield from (Edit(COSTS[kind], (kind,), {site: new}) for new, kind in proposed(site))
        for sites in copies.values() if in_groups else ():
            for group in self._groups(sites):
                extra = 0.05 if len(group) == len(sites) else 0.3
                for new, kind in proposed(group[0]):
                    yield Edit(COSTS[kind] + extra, (kind,), dict.fromkeys(group, new))

    def _groups(self, sites: list[Site]) -> list[tuple[Site, ...]]:
        """The copies inside each larger part: a slip in a definition is in all its expansions."""
        scopes = self.sites if len(sites) > 1 else []
        groups = (tuple(site for site in sites if scope in site.above) for scope in scopes)
        return [group for group in dict.fromkeys(groups) if len(group) > 1]

    def exchanges(self) -> list[Edit]:
        """Two letters written for one another throughout a part."""
        letters = [site for site in self.sites if site.term.op == "variable" and not site.is_bound]
        found = []
        for x, y in itertools.combinations(dict.fromkeys(site.term for site in letters), 2):
            if x.shape == y.shape:
                for group in self._groups([site for site in letters if site.term in (x, y)]):
                    changes = {site: y if site.term is x else x for site in group}
                    found.append(Edit(COSTS["letter"] + 0.1, ("letter",), changes))
        return list(filter(self._matches, found[:MOST_EDITS]))

    def independent_pairs(self) -> list[Edit]:
        """Pairs whose effects add up, or multiply up, to what is wanted: found by hashing."""
        at, wanted = self.evaluators[0], self.wanted[0]
        before = _mark(at, at.value(self.side))
        by_mark = defaultdict(list)
        for edit, mark in sorted(self.tried, key=lambda pair: pair[0].cost):
            by_mark[_key(mark)].append(edit)
        pairs = []
        for edit, mark in self.tried:
            check_time()
            needed = [wanted + before - mark]
            if at.numbers.is_zero(mark) is False:
                needed.append(wanted * before / mark)
            if (c := _scale(edit)) is not None:  # the other edit may lie inside the scaled part
                ratio, one = (at.numbers.lift(rational(x)) for x in (c, Fraction(1)))
                rest = before - (mark - before) / (ratio - one)
                needed.append(rest + (wanted - rest) / ratio)
            pairs += [(edit, other) for x in needed for other in by_mark.get(_key(x), ())[:3]]
        pairs.sort(key=lambda pair: pair[0].cost + pair[1].cost)
        return self._matching(pairs[:300])

    def likely_pairs(self) -> list[Edit]:
        """The same slip twice, then the commonest slips together."""
        distinct = {
            (frozenset(edit.changes), _key(mark)): edit
            for edit, mark in sorted(self.tried, key=lambda pair: -pair[0].cost)
        }
        edits = sorted(distinct.values(), key=lambda edit: edit.cost)[:400]
        pairs = sorted(
            itertools.combinations(edits, 2),
            key=lambda pair: pair[0].cost + pair[1].cost - 0.3 * (pair[0].kinds == pair[1].kinds),
        )
        return self._matching(pairs)

    def _matching(self, pairs: Iterable[tuple[Edit, Edit]]) -> list[Edit]:
        found, spent = [], 0
        for a, b in pairs:
            if edit := _combined(a, b) or _combined(b, a):
                spent += _price(edit)
                if spent > MOST_PAIRS:
                    break
                if self._matches(edit):
                    found.append(edit)
                    spent += MOST_PAIRS // 8
        return found

    def _matches(self, edit: Edit) -> bool:
        mark = self._marked(edit, self.evaluators[0])
        return mark is not None and _is_close(mark, self.wanted[0])

    def _marked(self, edit: Edit, at: Evaluator) -> Value | None:
        """The edited side's mark, from the operations above the edit alone."""
        check_time()
        changes = edit.changes
        above = frozenset().union(*(site.above for site in changes))
        try:
            if not above.isdisjoint(changes) or any(site.is_bound for site in changes):
                return _mark(at, at.value(self.built(edit)))
            values = dict(zip(changes, at.values(changes.values())))
            for site in sorted(above, key=lambda site: site.rank):
                values[site] = at.operate(site.term, site.arguments(values, at.known.__getitem__))
        except FAILURES:
            return None
        return _mark(at, values[self.root])

    def built(self, edit: Edit) -> Term:
        terms: dict[Site, Term] = {}
        touched = set(edit.changes).union(*(site.above for site in edit.changes))
        for site in sorted(touched, key=lambda site: site.rank):
            args = site.arguments(terms, lambda term: term)
            if site in edit.changes:
                terms[site] = _carried(edit.changes[site], site.term, args)
            elif site.term.op == "inv":
                terms[site] = inverted(*args)
            else:
                terms[site] = g.rebuild(site.term, args)
        return terms[self.root]


def _carried(new: Term, old: Term, args: list[Term]) -> Term:
    """What an edit makes of a subterm, once other edits have changed the subterm's arguments."""
    if (c := _ratio(new, old)) is not None:
        return g.number(c) * g.rebuild(old, args)
    changed = {before: now for before, now in zip(old.args, args) if before is not now}
    return g.substitute(new, {arg: arg for arg in old.args} | changed) if changed else new


def _combined(outer: Edit, inner: Edit) -> Edit | None:
    """Two edits at one site combine if the first only scales the subterm, or wraps it."""
    changes = outer.changes | inner.changes
    for site in outer.changes.keys() & inner.changes.keys():
        wrapper, new = outer.changes[site], inner.changes[site]
        if (c := _ratio(wrapper, site.term)) is not None:
            changes[site] = g.number(c) * new
        elif site.term in wrapper.args and not (outer.is_borrowed and inner.is_borrowed):
            changes[site] = g.rebuild(wrapper, [new if x is site.term else x for x in wrapper.args])
        else:
            return None
    return Edit(outer.cost + inner.cost, outer.kinds + inner.kinds, changes)


def _ratio(new: Term, old: Term) -> Fraction | None:
    (c, rest), (d, old_rest) = coefficient(new), coefficient(old)
    return c / d if rest == old_rest and c and d else None


def _scale(edit: Edit) -> Fraction | None:
    """c, if all that the edit does is to multiply one part by the number c."""
    (site, new), *others = edit.changes.items()
    return None if others else _ratio(new, site.term)


def _price(edit: Edit) -> int:
    """Roughly in units of four operations."""
    above = frozenset().union(*(site.above for site in edit.changes))
    if any(site.is_bound for site in edit.changes):  # the calculus must be done afresh
        has_limit = any(site.term.op == "limit" for site in above)
        return (10 + 2 * max(site.rank for site in above)) * (4 if has_limit else 1)
    return (1 + len(above) // 4) * (1 if above.isdisjoint(edit.changes) else 4)


def _mark(at: Evaluator, value: Value) -> Value:
    """One number that depends linearly on every entry."""
    mark = reduce(add, map(mul, entries(value), itertools.cycle(_WEIGHTS)))
    return ball(mark) if at.numbers is REALS else mark


_WEIGHTS = [pow(7, k + 11, 10007) for k in range(97)]


def _is_close(a: Value, b: Value) -> bool:
    if hasattr(a, "overlaps"):
        return a.overlaps(b) and a.rad() < (1 + abs(b)) * fmpq(1, 10**9)
    return a == b


def _key(mark: Value) -> Hashable:
    return f"{float(mark):.9e}" if hasattr(mark, "overlaps") else int(mark)
