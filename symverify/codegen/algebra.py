"""Sums and products in one tidy form, in which like terms merge and X·X⁻¹ cancels.

Nothing here is trusted: the kernel proves each form that comes of it before the form is used.
"""

from collections import Counter
from collections.abc import Iterable
from fractions import Fraction

from ..terms import graph as g
from ..terms.graph import Shape, Term
from ..terms.structure import Structure

Word = tuple[Term, ...]


def letters(term: Term) -> Word:
    """The matrix factors of a product. The identity has none."""
    return tuple(matrix for matrix in g.factors(term)[1] if matrix.op != "identity")


def coefficient(term: Term) -> Term:
    return g.mul(*g.factors(term)[0])


class Algebra:
    def __init__(self, structure: Structure) -> None:
        self.has = structure.has
        self._ranks: dict[Term, int] = {}
        self._tidied: dict[Term, Term] = {}

    def tidy(self, term: Term) -> Term:
        return g.rewrite(term, self.tidy_top, self._tidied)

    def tidy_top(self, term: Term) -> Term:
        """Tidy a term whose arguments are tidy."""
        match term.op if term.shape or term.op == "let" else None:
            case "let":
                return term.args[0]
            case "add":
                return self.total(term.args, term.shape)
            case "mul":
                return self.product(*term.args)
            case "transpose":
                return self.transpose(term.args[0])
            case "inv":
                return self.inverse(term.args[0])
        return term

    def _rank(self, term: Term) -> int:
        return self._ranks.setdefault(term, len(self._ranks))

    def _scalar(self, *scalars: Term, sign: int = 1) -> Term:
        """The product, or with a negative sign its reciprocal, with powers of one base merged."""
        constant, powers = Fraction(1), Counter[Term]()
        pending = [(scalar, sign) for scalar in scalars]
        while pending:
            term, count = pending.pop()
            exponent = g.as_size(term.args[1]) if term.op == "power" else None
            if term.op == "number" and term.data:
                constant *= term.data**count
            elif term.op == "mul":
                pending += [(part, count) for part in term.args]
            elif exponent and exponent.number is not None:
                pending.append((term.args[0], count * exponent.number))
            else:
                powers[term] += count
        bases = sorted((base for base in powers if powers[base]), key=self._rank)
        return g.mul(g.number(constant), *(g.power(b, g.number(powers[b])) for b in bases))

    def product(self, *factors: Term) -> Term:
        whole = g.mul(*factors)
        scalars, word = [coefficient(whole)], list[Term]()
        for letter in letters(whole):
            word.append(letter)
            self._cancel(word, scalars)
        return g.mul(self._scalar(*scalars), *(word or [g.unit(whole)]))

    def _cancel(self, word: list[Term], scalars: list[Term]) -> None:
        """Remove an inverse and the letters that it undoes from the end of the word."""
        for i, letter in enumerate(word):
            if letter.op != "inv":
                continue
            undone = letters(letter.args[0])
            start = i - len(undone) if i == len(word) - 1 else i
            if start < 0 or len(word) - start != len(undone) + 1:
                continue
            others = word[start:i] + word[i + 1 :]
            if len(others) == 1 and (ratio := self.ratio(others[0], letter.args[0])):
                scalars.append(ratio)
            elif tuple(others) != undone:
                continue
            del word[start:]
            return

    def ratio(self, a: Term, b: Term) -> Term | None:
        """A scalar c with a = c·b."""
        first = g.summands(a)[0]
        for part in g.summands(b) if a.shape == b.shape else ():
            if letters(part) == letters(first):
                ratio = self._scalar(coefficient(first), self._scalar(coefficient(part), sign=-1))
                if a is b or self.total([ratio * b], b.shape) is self.total([a], a.shape):
                    return ratio if a is not b else g.number(1)
        return None

    def total(self, terms: Iterable[Term], shape: Shape | None) -> Term:
        counts: dict[Term, Fraction] = {}
        pending = list(terms)[::-1]
        while pending:
            term = pending.pop()
            word = letters(term)
            if len(word) == 1 and word[0].op == "add":
                pending += [self.product(coefficient(term), part) for part in word[0].args[::-1]]
            elif not any(letter.op == "zero" for letter in word):
                term = self.product(term)
                has_number = term.op == "mul" and term.args[0].op == "number"
                rest = g.mul(*term.args[1:]) if has_number else term
                counts[rest] = counts.get(rest, Fraction(0)) + (
                    term.args[0].data if has_number else 1
                )
        kept = sorted((term for term in counts if counts[term]), key=self._rank)
        return g.add(g.zero(shape), *(g.number(counts[term]) * term for term in kept))

    def transpose(self, term: Term) -> Term:
        match term.op:
            case "add":
                return self.total(map(self.transpose, term.args), (term.cols, term.rows))
            case "mul":
                return self.product(*map(self.transpose, reversed(term.args)))
            case "inv":
                return self.inverse(self.transpose(term.args[0]))
        return term if term.is_square and self.has("symmetric", term) else term.T

    def inverse(self, term: Term) -> Term:
        scale, word = self._scalar(coefficient(term), sign=-1), letters(term)
        if not all(letter.is_square for letter in word):
            return scale * g.inv(g.mul(*word))
        inverses = [x.args[0] if x.op == "inv" else g.inv(x) for x in reversed(word)]
        return self.product(scale, g.unit(term), *inverses)
