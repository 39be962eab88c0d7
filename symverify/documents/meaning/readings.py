"""A relation as a problem for the prover, under one choice of what its author left unsaid."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations, islice
from typing import Any, NamedTuple

from ...errors import ShapeError, Unsupported
from ...terms import graph as g
from ...terms.facts import Problem
from ...terms.graph import Term
from ..notation.syntax import Node, atoms, operations, walk
from .build import IMPLIED_IDENTITY, ROW_GRADIENT, Builder, Setting, Statement
from .context import FACTS, Context
from .definitions import Definition
from .kinds import Kind

MOST_UNSURE_KINDS = 8
MOST_PAIRS_OF_KINDS = 30


class Assumption(NamedTuple):
    """One addition to what the text states. `text` is empty if it needs no mention."""

    text: str
    kind: str  # hypothesis, definition, square, size, kind or convention
    subject: Any
    value: Any = None


def convention(text: str) -> Assumption:
    return Assumption(text, "convention", text)


class Reading:
    """The problem that a statement poses. Raises ShapeError or Unsupported, as `Builder` does.

    A bare reading forgets definitions and hypotheses, as for a general identity.
    """

    def __init__(
        self,
        goal: Statement,
        context: Context,
        assumed: Sequence[Assumption] = (),
        is_bare: bool = False,
        has_shapes: bool = True,
    ) -> None:
        self.assumed, self.goal = list(assumed), goal
        supposed = list(self._assumed("hypothesis"))
        roots = [arg for statement in (goal, *supposed) for arg in statement.args]
        changed: dict[Node, Definition | None] = self._assumed("definition")
        changed |= {count: None for count in self._assumed("size") if isinstance(count, Node)}
        if is_bare:
            changed = {atom: None for atom in atoms(*roots) if atom.op == "name"} | changed
        self.definitions, self.free = context.closure(roots, changed)
        self.builder = Builder(self._setting(context, has_shapes), roots)
        for count in context.counts:
            self.builder.size_of(count)
        stated = [] if is_bare else context.facts(self.free, FACTS)
        make_goal, *make_hypotheses = map(self.builder.statement, (goal, *supposed, *stated))
        self._fit_assumed_sizes()
        facts = dict.fromkeys(make() for make in make_hypotheses)
        # A scalar is symmetric and diagonal anyway.
        kept = (f for f in facts if f.args[0].shape or f.kind not in ("symmetric", "diagonal"))
        self.problem = Problem(make_goal(), tuple(kept))
        self.terms = self.builder.free_atoms()

    def _assumed(self, kind: str) -> dict[Any, Any]:
        return {item.subject: item.value for item in self.assumed if item.kind == kind}

    def _setting(self, context: Context, has_shapes: bool) -> Setting:
        shaped = [*self.definitions, *self.free] if has_shapes else []
        kinds = {atom: context.kinds[atom] for atom in self.free if atom in context.kinds}
        return Setting(
            context.everywhere,
            {atom: (item.head, item.body) for atom, item in self.definitions.items()},
            {atom: context.shapes[atom] for atom in shaped if atom in context.shapes},
            kinds | self._assumed("kind"),
            context.conventions ^ frozenset(self._assumed("convention")),
        )

    def _fit_assumed_sizes(self) -> None:
        builder = self.builder
        for atom in self._assumed("square"):
            builder.algebra.square(builder.value(atom), "being square")
        for subject, (atom, axis) in self._assumed("size").items():
            if isinstance(subject, Node):
                own = builder.size_of(subject, is_declared=False)
            else:
                own = builder.identities[subject % len(builder.identities)]
            builder.algebra.unify(own, getattr(builder.value(atom), axis))

    @property
    def names(self) -> list[Node]:
        return [*self.definitions, *self.free]

    @property
    def variables(self) -> tuple[set[str], set[str]]:
        """Those that each side depends on."""
        left, right = self.problem.goal.args
        return variables_of(left), variables_of(right)

    @property
    def is_balanced(self) -> bool:
        left, right = self.variables
        return left == right

    def parts(self) -> Iterator[Node]:
        for root in (*self.goal.args, *(item.body for item in self.definitions.values())):
            yield from walk(root)


def variables_of(term: Term) -> set[str]:
    return {variable.data for variable in g.variables(term)}


def attempted(
    goal: Statement, context: Context, assumed: Sequence[Assumption] = (), **how: bool
) -> Reading | None:
    """The reading, if its sizes fit and leave every vector and matrix more than a number."""
    with suppress(ShapeError, Unsupported):
        reading = Reading(goal, context, assumed, **how)
        if not reading.builder.collapsed():
            return reading
    return None


def fitted(goal: Statement, context: Context) -> Reading:
    """The plain reading, or else the nearest in which no guess about a letter makes sizes clash."""
    with suppress(ShapeError):
        plain = Reading(goal, context)
        if not plain.builder.collapsed():
            return plain
    others = (attempted(goal, context, assumed) for assumed in _second_guesses(goal, context))
    return next(filter(None, others), None) or Reading(goal, context)


def _second_guesses(goal: Statement, context: Context) -> Iterator[Sequence[Assumption]]:
    _, free = context.closure(goal.args)
    unsure = [atom for atom in free if atom not in context.shapes and not atom.name.is_bold]
    changes = [
        Assumption("", "kind", atom, kind)
        for atom in unsure[:MOST_UNSURE_KINDS]
        for kind in (Kind.SCALAR, Kind.MATRIX if atom.name.is_capital else Kind.COLUMN)
        if kind is not Kind.SCALAR or atom not in context.everywhere.transposed
    ]
    if operations(*goal.args) & {"gradient", "derivative"}:
        yield [convention(ROW_GRADIENT)]
    yield from zip(changes)
    yield [convention(IMPLIED_IDENTITY)]
    pairs = (pair for pair in combinations(changes, 2) if pair[0].subject != pair[1].subject)
    yield from islice(pairs, MOST_PAIRS_OF_KINDS)
