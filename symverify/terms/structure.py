"""Properties that can be read off a term's form: WᵀPW is semidefinite because P is.

Every answer is about the points at which the given facts hold and the term is defined.
"No" only means that the form does not show it.
"""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import and_, or_

from . import graph as g
from .facts import Fact
from .graph import Term
from .sizes import ONE

SYMMETRIC, SEMIDEFINITE, INJECTIVE, SURJECTIVE, DIAGONAL = 1, 2, 4, 8, 16
PSD, INVERTIBLE = SYMMETRIC | SEMIDEFINITE, INJECTIVE | SURJECTIVE
SPD = PSD | INVERTIBLE
_FLAGS = {
    "symmetric": SYMMETRIC, "psd": PSD, "spd": SPD, "leq": PSD, "less": SPD,
    "invertible": INVERTIBLE, "diagonal": DIAGONAL | SYMMETRIC,
    "full_column_rank": INJECTIVE, "full_row_rank": SURJECTIVE,
}  # fmt: skip
_WIDEST = 32  # longer sums and products stay nested, or repeated squaring would explode


def _mirrored(flags: int) -> int:
    """The flags of the transpose."""
    return flags & ~INVERTIBLE | (flags & INJECTIVE) << 1 | (flags & SURJECTIVE) >> 1


class Structure:
    def __init__(self, facts: Iterable[Fact] = ()) -> None:
        self._given: list[tuple[Term, int]] = []
        self._symmetric: set[Term] = set()
        # A form has no names, its transposes at the leaves, and its commuting parts sorted.
        self._forms: dict[Term, tuple[Term, Term]] = {}  # of a term and of its transpose
        self._known: dict[Term, int] = {}
        self._products: dict[tuple[Term, ...], int] = {}  # the known products, by their factors
        self._learnt = 0
        self._flags: dict[Term, int] = {}
        facts = list(facts)
        for item in facts:
            self.learn(item)
        for kind, args in facts:
            if kind == "equal":
                self._give(args[0], self.flags(args[1]))
                self._give(args[1], self.flags(args[0]))
            elif kind in ("leq", "less"):
                low, high = map(self.flags, args)
                if low & SEMIDEFINITE:
                    self._give(args[1], _FLAGS[kind] | low & SPD)
                if (low | high) & SYMMETRIC:  # then both are, since their difference is
                    for side in args:
                        self._give(side, SYMMETRIC)

    def learn(self, fact: Fact) -> None:
        if fact.kind in _FLAGS or fact.kind == "orthogonal":
            self._give(fact.subject, _FLAGS.get(fact.kind, INVERTIBLE))

    def holds(self, fact: Fact) -> bool:
        wanted = _FLAGS.get(fact.kind)
        return wanted is not None and self.flags(fact.subject) & wanted == wanted

    def has(self, kind: str, term: Term) -> bool:
        return self.holds(Fact(kind, (term,)))

    def flags(self, term: Term) -> int:
        while self._learnt < len(self._given):
            subject, flags = self._given[self._learnt]
            self._record(self.form(subject), flags)
            self._learnt += 1
            self._flags.clear()
        form = self.form(term)
        if form not in self._flags:
            for part in g.walk(form, skip=self._flags):
                flags = self._derived(part) | self._known.get(part, 0)
                if part.is_square and flags & INVERTIBLE:
                    flags |= INVERTIBLE
                if part.is_square and part.rows is ONE:
                    flags |= DIAGONAL
                if flags & (DIAGONAL | SEMIDEFINITE) or self._forms.get(part) == (part, part):
                    flags |= SYMMETRIC
                self._flags[part] = flags
        return self._flags[form]

    def _give(self, term: Term, flags: int) -> None:
        self._given.append((term, flags))
        term = g.unnamed(term)
        if flags & SYMMETRIC and term.op == "block" and term.data**2 == len(term.args):
            corners = term.args[:: term.data + 1]
            for corner in corners * all(corner.is_square for corner in corners):
                self._give(corner, flags & (SPD if flags & SEMIDEFINITE else SYMMETRIC))
        if flags & SYMMETRIC and term.shape and term not in self._symmetric:
            if self._forms and self.form(term) is self.form(term.T):
                return
            self._symmetric.add(term)
            self._forms, self._known, self._products, self._learnt = {}, {}, {}, 0

    def _record(self, form: Term, flags: int) -> None:
        pending = [(form, flags)]
        while pending:
            form, flags = pending.pop()
            flags |= INVERTIBLE * bool(form.is_square and flags & INVERTIBLE)
            if flags & ~self._known.get(form, 0):
                self._known[form] = self._known.get(form, 0) | flags
                if form.op == "mul":
                    self._products[form.args] = self._known[form]
                pending.append((self.form(form.T), _mirrored(flags)))
                pending += self._implied(form, flags)

    def _implied(self, form: Term, flags: int) -> list[tuple[Term, int]]:
        """What the parts of a term inherit from it."""
        if form.op in ("let", "inv"):
            return [(form.args[0], flags)]
        if not flags & INVERTIBLE:
            return []
        if form.op == "mul":
            scalars, matrices = g.factors(form)
            found = [(part, INVERTIBLE) for part in scalars]
            if scalars and matrices:
                is_positive = all(part.op == "number" and part.data > 0 for part in scalars)
                return [*found, (g.mul(*matrices), flags if is_positive else flags & INVERTIBLE)]
            # If AB is injective so is B, and then A too if B is square.
            for i in range(1, len(matrices)):
                left, right = g.mul(*matrices[:i]), g.mul(*matrices[i:])
                found.append((left, flags & (INVERTIBLE if right.is_square else SURJECTIVE)))
                found.append((right, flags & (INVERTIBLE if left.is_square else INJECTIVE)))
            return found
        if form.op == "power" and form.args[1].op in ("number", "dimension"):
            count = g.as_size(form.args[1])
            return [(form.args[0], INVERTIBLE)] if count is None or count.least > 0 else []
        if form.op == "block" and form.data in (1, len(form.args)):
            kept = SURJECTIVE if form.data == 1 else INJECTIVE  # some of its rows, or columns
            return [(part, flags & kept) for part in form.args]
        if form.op == "kron":
            return [(part, flags & INVERTIBLE) for part in form.args]
        return [(form.args[0], INVERTIBLE)] if form.op in ("det", "scalar", "sqrtm") else []

    def form(self, root: Term) -> Term:
        if root not in self._forms:
            for term in g.walk(root, skip=self._forms):
                form, mirror = self._pair(term, [self._forms[arg] for arg in term.args])
                is_hidden = term in self._symmetric and form is not mirror
                if term in self._symmetric:
                    mirror = form
                if form.args and (is_hidden or len(form.args) > _WIDEST):
                    form, mirror = g.let("", form), g.let("", mirror)
                self._forms[mirror] = mirror, form
                self._forms[term] = self._forms[form] = form, mirror
        return self._forms[root][0]

    def _pair(self, term: Term, pairs: list[tuple[Term, Term]]) -> tuple[Term, Term]:
        if term.op == "let" and not term.data:  # brackets, which keep a known sum in one piece
            return g.let("", pairs[0][0]), g.let("", pairs[0][1])
        if term.op in ("let", "transpose"):
            return pairs[0] if term.op == "let" else (pairs[0][1], pairs[0][0])
        if term.op in g.BINDERS or not pairs:
            return term, term.T
        form = _sorted(g.rebuild(term, [pair[0] for pair in pairs]))
        mirrors = [pair[1] for pair in pairs]
        if not term.shape or term.op in ("vec", "sqrtm"):
            return form, form if term.op == "sqrtm" else form.T
        if term.op == "block":
            return form, g.block([mirrors[j :: term.data] for j in range(term.data)])
        return form, _sorted(g.apply(term.op, mirrors[::-1] if term.op == "mul" else mirrors))

    def _derived(self, form: Term) -> int:
        parts = [self._flags[arg] for arg in form.args]
        common = reduce(and_, parts, -1)
        match form.op:
            case "number" | "dimension" | "enclosed":
                low = form.data if form.op == "number" else (
                    form.data[1] if form.op == "enclosed" else form.data.least
                )  # fmt: skip
                return PSD * (low >= 0) | INVERTIBLE * (
                    low > 0 or (form.op == "number" and low < 0)
                )
            case "pi" | "identity":
                return SPD | DIAGONAL
            case "zero":
                return (PSD | DIAGONAL) * form.is_square
            case "ones" | "segment":
                return INJECTIVE
            case "let" | "scalar":
                return common
            case "transpose" | "pinv":
                return _mirrored(common)
            case "inv":
                return common | INVERTIBLE
            case "sqrtm":
                return common | PSD
            case "kron":  # its eigenvalues and singular values are products of the factors'
                return common
            case "add":
                is_definite = common & SEMIDEFINITE and reduce(or_, parts) & INJECTIVE
                return common & (PSD | DIAGONAL) | INVERTIBLE * bool(is_definite)
            case "hadamard":  # Schur's product theorem
                return (common & SPD if common & SEMIDEFINITE else 0) | reduce(
                    or_, parts
                ) & DIAGONAL
            case "det":
                return common & SPD
            case "trace":
                return common & SPD if common & SEMIDEFINITE else self._trace(form.args[0])
            case "mul":
                scalars, matrices = g.factors(form)
                unpaired = [part for part in scalars if scalars.count(part) % 2]
                is_signed = all(self._flags[part] & SEMIDEFINITE for part in unpaired)
                keep = ~(SEMIDEFINITE * (not is_signed))
                keep &= ~(INVERTIBLE * any(not self._flags[part] & INJECTIVE for part in scalars))
                return self._product(matrices) & keep
            case "power":
                count = g.as_size(form.args[1])
                if count is None:
                    return PSD | parts[0] & INVERTIBLE | INVERTIBLE * (form.args[1].op != "number")
                is_even = parts[0] & SYMMETRIC and all(c % 2 == 0 for _, c in count.terms)
                return parts[0] | PSD * bool(is_even) | INVERTIBLE * count.is_negative
            case "function":
                if form.data in ("exp", "cosh", "gamma"):
                    return SPD
                if form.data in ("Abs", "atan", "sinh", "tanh", "erf"):
                    return common & SPD | PSD * (form.data == "Abs")
            case "block":
                return self._block(g.blocks(form))
        return 0

    def _chain(self, matrices: Sequence[Term]) -> int:
        """The rank and diagonality of a product, and whatever is known of it as a whole."""
        if len(matrices) < 2:
            return self._flags[matrices[0]] if matrices else SPD | DIAGONAL
        common = reduce(and_, map(self._flags.__getitem__, matrices))
        flags = common if common & DIAGONAL else common & INVERTIBLE
        for end, rest in ((matrices[0], matrices[1:]), (matrices[-1], matrices[:-1])):
            if end.op == "pinv" and end.args[0] is g.mul(*rest):  # an orthogonal projector
                flags |= PSD
        return flags | self._products.get(tuple(matrices), 0)

    def _product(self, matrices: list[Term]) -> int:
        flags = self._chain(matrices)
        for i in range(1, len(matrices)) if self._products and len(matrices) < 9 else ():
            if flags & INVERTIBLE != INVERTIBLE:
                flags |= self._chain(matrices[:i]) & self._chain(matrices[i:]) & INVERTIBLE
        # WᵀPW is symmetric or semidefinite if P is, and definite if P is and W is injective.
        for depth in range(1, len(matrices) // 2 + 1):
            if self._forms[matrices[depth - 1]][1] is not matrices[-depth]:
                break
            middle = self._chain(matrices[depth:-depth])
            flags |= middle & PSD
            if middle & SPD == SPD and self._chain(matrices[-depth:]) & INJECTIVE:
                flags |= SPD
        return flags

    def _trace(self, form: Term) -> int:
        """tr(PQ) = tr(√P Q √P) has the sign of two semidefinite matrices P and Q."""
        scalars, matrices = g.factors(form)
        flags = 0
        for turn in range(len(matrices) if len(matrices) < 17 else 1):
            word = matrices[turn:] + matrices[:turn]
            for cut in range(len(word)):
                if word[cut].rows is word[0].rows and self._product(word[:cut]) & SEMIDEFINITE:
                    both = self._product(word[:cut]) & self._product(word[cut:])
                    flags |= both & SPD if both & SEMIDEFINITE else 0
        flags = reduce(and_, map(self._flags.__getitem__, scalars), flags)
        return flags if flags & SEMIDEFINITE else 0

    def _block(self, grid: list[tuple[Term, ...]]) -> int:
        cells = [(i, j, cell) for i, row in enumerate(grid) for j, cell in enumerate(row)]
        if len(grid) == 1 or len(grid[0]) == 1:
            any_of = reduce(or_, (self._flags[cell] for _, _, cell in cells))
            return any_of & (SURJECTIVE if len(grid) == 1 else INJECTIVE)
        filled = {(i > j) - (i < j) for i, j, cell in cells if cell.op != "zero"}
        if len(grid) != len(grid[0]) or {1, -1} <= filled:
            return 0
        common = reduce(and_, (self._flags[cell] for i, j, cell in cells if i == j))
        return common if filled <= {0} else common & INVERTIBLE  # diagonal, or triangular


def _sorted(term: Term) -> Term:
    if term.op == "mul":
        scalars, matrices = g.factors(term)
        return g.mul(*sorted(scalars, key=id), *matrices) if scalars[1:] else term
    return g.rebuild(term, sorted(term.args, key=id)) if term.op in ("add", "hadamard") else term
