"""Edits that mend a refuted relation, as opposed to those that turn it into another."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from ...refute.repair import suggestions
from ...refute.search import Search
from ...refute.variants import FAILURES
from ...terms import graph as g
from ...terms.evaluate import Evaluator
from ...terms.facts import Fact, Problem
from ...terms.graph import Term
from ...verification import is_proved
from ..meaning.build import equation
from ..meaning.context import Context
from ..meaning.definitions import Definition
from ..meaning.readings import Assumption, Reading, attempted, variables_of
from ..notation.syntax import BINDERS, atoms, leaves
from .claims import LEFT, RIGHT, SLIP, Claim, Repair, Role

LARGEST_EDIT = 8
MOST_DEFINITIONS_EDITED = 5
MOST_FAILED_PROOFS = 3
LONG_FORMULA = 7  # letters; it is hardly a slip away from an identity by chance


def repairs(claim: Claim, reading: Reading, context: Context) -> tuple[Repair, ...]:
    """Best first. An edit of the text keeps the author's notation, so it is looked for first."""
    (kind, sides), hypotheses = reading.problem
    if kind != "equal":
        is_reversed = is_proved(Problem(Fact(kind, sides[::-1]), hypotheses))
        return (Repair(LEFT, sides[RIGHT]),) if is_reversed and not claim.cues.is_assumed else ()
    proofreader = _Proofreader(claim, reading, context)
    if found := proofreader.of_side(RIGHT):
        return (found,)
    others = _of_terms(claim, reading, context)
    is_open = not any(repair.size <= SLIP for repair in others)
    return (found,) if is_open and (found := proofreader.of_side(LEFT)) else others


def repairs_of_definitions(claim: Claim, reading: Reading, context: Context) -> Iterator[Repair]:
    """Edits inside a name that mend the relation, the latest definition first."""
    proofreader = _Proofreader(claim, reading, context)
    named = [item for atom, item in reading.definitions.items() if atom == item.head]
    named.sort(key=lambda definition: -definition.place.formula)
    if reading.goal.kind == "equal":
        yield from filter(None, map(proofreader.of_definition, named[:MOST_DEFINITIONS_EDITED]))


class _Proofreader:
    """Tries each text that is one slip away, first at a counterexample to what was written."""

    def __init__(self, claim: Claim, reading: Reading, context: Context) -> None:
        self.claim, self.reading, self.context = claim, reading, context
        search = Search(reading.problem, shrink=False)
        search.quick()
        self.evaluator = search.counterexample and Evaluator(search.counterexample)
        self.letters = set(g.variables(*reading.problem.terms))
        self.failed_proofs = 0

    def of_side(self, side: int) -> Repair | None:
        goal, is_alone = self.reading.goal, self.claim.role is Role.EQUATION
        for variant in self.claim.variants(goal.args[side]):
            sides = (
                (goal.args[LEFT], variant.node)
                if side == RIGHT
                else (variant.node, goal.args[RIGHT])
            )
            if new := attempted(equation(*sides), self.context, self.reading.assumed):
                left, right = terms = new.problem.goal.args
                is_fair = _is_fair(self.claim, self.reading, side, terms[side], is_small=True)
                if is_fair and not (is_alone and left is right) and self._holds(new):
                    return Repair(side, variant.text, size=1)
        return None

    def of_definition(self, definition: Definition) -> Repair | None:
        for variant in self.claim.variants(definition.body):
            edited = definition._replace(body=variant.node)
            assumed = [*self.reading.assumed, Assumption("", "definition", definition.head, edited)]
            is_whole = len(atoms(variant.node)) == len(atoms(definition.body))
            new = attempted(self.reading.goal, self.context, assumed) if is_whole else None
            if new and self._holds(new):
                return Repair(None, variant.text, definition.head, size=1)
        return None

    def _holds(self, new: Reading) -> bool:
        """An edit that makes more sizes equal may make anything true, so it does not count."""
        sizes, old_sizes = _sizes(new), _sizes(self.reading)
        if len(sizes) < len(old_sizes) or self.failed_proofs >= MOST_FAILED_PROOFS:
            return False
        is_alike = sizes == old_sizes and self.letters.issuperset(g.variables(*new.problem.terms))
        with suppress(*FAILURES):
            if is_alike and self.evaluator and self.evaluator.holds(new.problem.goal) is False:
                return False
        search = Search(new.problem, shrink=False)
        search.quick()
        if search.counterexample or not search.instance:
            return False
        if is_proved(new.problem):
            return True
        self.failed_proofs += 1
        return False


def _sizes(reading: Reading) -> set[str]:
    shapes = (term.shape for term in g.walk(*reading.problem.terms) if term.shape)
    return {name for shape in shapes for side in shape for name in side.names}


def _of_terms(claim: Claim, reading: Reading, context: Context) -> tuple[Repair, ...]:
    """The wider search that `verify` makes for its suggestions."""
    (kind, sides), hypotheses = reading.problem
    # Behind a name, the left side may be the very thing that the right is mended into.
    left = sides[LEFT] if claim.role is Role.EQUATION else g.let("", sides[LEFT])
    found = []
    for mended in suggestions(Problem(Fact(kind, (left, sides[RIGHT])), hypotheses), is_proved):
        side = RIGHT if mended.args[LEFT] is left else LEFT
        new = mended.args[side]
        size = _distance(sides[side], new)
        is_fair = size <= LARGEST_EDIT and _is_fair(claim, reading, side, new, size <= SLIP)
        if is_fair or _is_stray(claim, reading, side, new, context):
            found.append(Repair(side, new, size=size))
    return tuple(sorted(found, key=lambda repair: (repair.side != RIGHT, repair.size)))


def _is_fair(claim: Claim, reading: Reading, side: int, new: Term, is_small: bool) -> bool:
    sides = reading.problem.goal.args
    old, other = sides[side], sides[1 - side]
    before, after, across = map(variables_of, (old, new, other))
    is_again, keeps_terms = claim.role is Role.AGAIN, _terms_in(old) == _terms_in(new)
    is_derivative = reading.goal.args[LEFT].op in BINDERS and before <= across
    if not is_again and (before == across or is_derivative):
        return keeps_terms or not claim.cues.is_rough  # the text may say why a term is dropped
    # With different symbols on its two sides, it may be about something else. An edit that
    # only removes a symbol, or adds a whole term, would make any two such formulas agree.
    if not is_again and new is other and not before < across:
        return False
    if before != across and leaves(*reading.goal.args) < 5:
        return False
    if not before <= after | across or (before != across and side == LEFT and after != before):
        return False
    return is_small and keeps_terms


def _is_stray(claim: Claim, reading: Reading, side: int, new: Term, context: Context) -> bool:
    """Whether the edit exchanges one letter that cannot be a new name for the right one."""
    old = reading.problem.goal.args[side]
    before, after = variables_of(old), variables_of(new)
    strays = [atom for atom in reading.free if str(atom) in before - after]
    if side == LEFT or len(strays) != 1 or _distance(old, new) != 2 or claim.role is Role.AGAIN:
        return False
    if _census(old).total() != _census(new).total() or context.is_entangled(strays[0]):
        return False
    # A new name would have been put in throughout.
    is_partial = after < before and leaves(*reading.goal.args) >= LONG_FORMULA
    return claim.role is Role.OUTVOTED or (is_partial and after == reading.variables[LEFT])


def _distance(old: Term, new: Term) -> int:
    change = _census(old)
    change.subtract(_census(new))
    return sum(map(abs, change.values()))


def _census(root: Term) -> Counter[str]:
    """How often each letter and operation is printed. A power counts as its exponent."""
    counts: dict[Term, Counter[str]] = {}
    for term in g.walk(root):
        is_silent = term.op in ("mul", "add", "scalar", "power")
        own = Counter([] if is_silent else [f"{term.op} {term.data}"])
        counts[term] = own if term.op == "let" else sum((counts[a] for a in term.args), own)
    return counts[root]


def _terms_in(root: Term) -> int:
    hidden = {term for term in g.walk(root) if term.op == "let"}
    return sum(len(term.args) - 1 for term in g.walk(root, skip=hidden) if term.op == "add")
