"""Trades the inverse of M = A + UBV for that of N = B⁻¹ + VA⁻¹U, wherever it stands in a term.

| where it stands | what it becomes |
| --- | --- |
| M⁻¹U | A⁻¹U N⁻¹B⁻¹ |
| VM⁻¹ | B⁻¹N⁻¹VA⁻¹ |
| VM⁻¹U | one of those, or B⁻¹ − B⁻¹N⁻¹B⁻¹ if terms then cancel |
| M⁻¹ | A⁻¹ − A⁻¹U N⁻¹VA⁻¹ |
| det M | det A · det B · det N |
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import product as choices
from typing import NamedTuple

from ..errors import Unsupported
from ..terms import graph as g
from ..terms.graph import Term
from .algebra import Algebra, Word, coefficient, letters

_MOST_TERMS = 100


class Split(NamedTuple):
    whole: Term
    a: Term
    u: Word
    b: Term
    v: Word


def inverted_sums(roots: Sequence[Term]) -> list[Term]:
    """The sums whose inverse or determinant is taken."""
    words = [letters(term.args[0]) for term in g.walk(*roots) if term.op in ("inv", "det")]
    return list(dict.fromkeys(w[0] for w in words if len(w) == 1 and w[0].op == "add"))


def splits(algebra: Algebra, whole: Term, sizes: Mapping[str, int]) -> Iterator[Split]:
    """For each summand that can play UBV, the split with the smallest N, symmetric if possible."""

    def is_safe(term: Term) -> bool:
        # Inverting a matrix that is merely invertible could lose digits that M⁻¹ does not.
        is_plain = algebra.has("diagonal", term) or all(x.op == "inv" for x in letters(term))
        return algebra.has("invertible" if is_plain else "spd", term)

    def preference(split: Split) -> tuple[int, bool, int]:
        mirror = tuple(map(algebra.transpose, reversed(split.u)))
        return split.b.rows.at(sizes), mirror != split.v, len(split.u + split.v)

    for part in whole.args:
        a, word = (
            algebra.total([x for x in whole.args if x is not part], whole.shape),
            letters(part),
        )
        if not is_safe(a) or len(word) > 8:
            continue
        cuts = [(i, j) for i in range(1, len(word)) for j in range(i, len(word))]
        cuts = [(i, j) for i, j in cuts if word[i].rows is word[j].rows]
        found = [
            Split(
                whole, a, word[:i], g.mul(coefficient(part), g.unit(word[i]), *word[i:j]), word[j:]
            )
            for i, j in cuts
        ]
        if len(word) == 1 and len(whole.args) == 2:
            found = [Split(whole, a, (), part, ())]
        if found := [split for split in found if is_safe(split.b)]:
            yield min(found, key=preference)


@lru_cache(maxsize=4096)
def _monomials(term: Term) -> int:
    if term.op == "add" and term.shape:
        return sum(map(_monomials, term.args))
    if term.op == "mul":
        return math.prod(map(_monomials, term.args))
    if term.op in ("inv", "det", "pinv", "sqrtm"):
        return 1
    return max(map(_monomials, term.args), default=1)


def is_a_sum(term: Term) -> bool:
    """Whether matrices are added on the way to the result, other than to be factored."""
    return _monomials(term) > 1


class Exchange:
    """One trade, applied to tidy terms. Raises Unsupported if they would grow too long."""

    def __init__(self, algebra: Algebra, split: Split) -> None:
        self.algebra, self.split = algebra, split
        self.a_inverse, self.b_inverse = algebra.inverse(split.a), algebra.inverse(split.b)
        inner = algebra.product(*split.v, self.a_inverse, *split.u)
        self.small = algebra.total([self.b_inverse, inner], split.b.shape)
        self.old, self.new = g.inv(split.whole), g.inv(self.small)
        if self.old is self.new:
            raise Unsupported("the trade changes nothing")
        self._done: dict[Term, Term] = {}

    def __call__(self, term: Term) -> Term:
        if term not in self._done:
            self._done[term] = self._traded(term)
        return self._done[term]

    def _traded(self, term: Term) -> Term:
        algebra, split = self.algebra, self.split
        if term.op == "det" and letters(term.args[0]) == (split.whole,):
            matrices = coefficient(term.args[0]) * split.a, split.b, self.small
            return g.mul(*(g.det(matrix) for matrix in matrices if matrix.op != "identity"))
        if not self._is_exposed(term):
            return algebra.tidy_top(g.rebuild(term, [self(arg) for arg in term.args]))
        expanded = self._expanded(term)
        forms = []
        for is_two_sided in (False, True):
            parts = algebra.total(self._replaced(expanded, is_two_sided), term.shape)
            forms.append(self._gathered(parts))
        return min(forms, key=_monomials)

    def _is_exposed(self, term: Term) -> bool:
        """Whether multiplying out the term would put M⁻¹ next to other factors."""
        is_polynomial = bool(term.shape) and term.op in ("add", "mul")
        return term is self.old or (is_polynomial and any(map(self._is_exposed, term.args)))

    def _expanded(self, term: Term) -> list[Term]:
        if term is self.old:
            return [term]
        if not self._is_exposed(term):
            return [self(term)]
        parts = [self._expanded(arg) for arg in term.args]
        if term.op == "add":
            return [monomial for part in parts for monomial in part]
        _limit(math.prod(map(len, parts)))
        return [self.algebra.product(*factors) for factors in choices(*parts)]

    def _replaced(self, monomials: list[Term], is_two_sided: bool) -> list[Term]:
        done, pending = list[Term](), monomials[::-1]
        while pending:
            _limit(len(done) + len(pending))
            term = pending.pop()
            word = letters(term)
            if self.old in word:
                at = word.index(self.old)
                pieces = self._around(word[:at], word[at + 1 :], is_two_sided)
                pending += [
                    self.algebra.product(coefficient(term), *piece) for piece in pieces[::-1]
                ]
            else:
                done.append(term)
        return done

    def _around(self, left: Word, right: Word, is_two_sided: bool) -> list[Word]:
        """The summands that take the place of left·M⁻¹·right."""
        _, _, u, b, v = self.split
        a_inv, b_inv, new, minus = self.a_inverse, self.b_inverse, self.new, g.number(-1)
        before, after = left[: len(left) - len(v)], right[len(u) :]
        has_v, has_u = (*before, *v) == left, (*u, *after) == right
        if has_u and has_v and is_two_sided:
            return [(*before, b_inv, *after), (minus, *before, b_inv, new, b_inv, *after)]
        # A neighbouring sum is opened only if a term in it would then cancel B⁻¹.
        ub, bv = (*u, *letters(b)), (*letters(b), *v)
        next_sum = right[0].args if right and right[0].op == "add" and not (v and has_v) else ()
        if any(letters(part)[: len(ub)] == ub for part in next_sum):
            return [(*left, self.old, part, *right[1:]) for part in next_sum]
        last_sum = left[-1].args if left and left[-1].op == "add" and not (u and has_u) else ()
        if any(letters(part)[-len(bv) :] == bv for part in last_sum):
            return [(*left[:-1], part, self.old, *right) for part in last_sum]
        pushed = [(*left, a_inv, *u, new, b_inv, *after)] * has_u
        pushed += [(*before, b_inv, new, *v, a_inv, *right)] * has_v
        if pushed:
            return [min(pushed, key=lambda word: len(letters(self.algebra.product(*word))))]
        return [(*left, a_inv, *right), (minus, *left, a_inv, *u, new, *v, a_inv, *right)]

    def _gathered(self, total: Term) -> Term:
        """The sum with N⁻¹ taken out of as many of its terms as share a side."""
        algebra, new = self.algebra, self.new
        plain: list[Term] = []
        by_left: dict[Word, list[Term]] = {}
        for term in g.summands(total):
            word = letters(term)
            if new in word and word != (new,):
                at = word.index(new)
                rest = algebra.product(coefficient(term), g.unit(new), *word[at + 1 :])
                by_left.setdefault(word[:at], []).append(rest)
            else:
                plain.append(term)
        by_right: dict[Term, list[Term]] = {}
        for left, rests in by_left.items():
            right = self._gathered(algebra.total(rests, rests[0].shape))
            ratios = ((other, algebra.ratio(right, other)) for other in by_right)
            right, ratio = next((pair for pair in ratios if pair[1]), (right, None))
            by_right.setdefault(right, []).append(g.mul(ratio or g.number(1), *left, g.unit(new)))
        for right, lefts in by_right.items():
            plain.append(algebra.product(algebra.total(lefts, lefts[0].shape), new, right))
        return algebra.total(plain, total.shape)


def _limit(count: int) -> None:
    if count > _MOST_TERMS:
        raise Unsupported("too many terms")
