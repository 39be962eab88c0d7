"""What to say when sizes clash: the formula may be ill-formed, or only its letters reused."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from ...errors import ShapeError, Unsupported
from ...result import Verdict
from ..findings import SKIPPED
from ..meaning.build import ROW_VECTORS, Statement
from ..meaning.context import Context
from ..meaning.readings import Assumption, Reading, attempted, convention
from ..notation.syntax import Node, atoms, operations
from .claims import LEFT, RIGHT, Claim, Outcome, Repair, Role
from .judge import Collapse, Judge

MOST_PROOFS_TRIED = 6
NEARBY_SHAPES = 40  # formulas


def _fits(goal: Statement, context: Context, *assumed: Assumption, **how: bool) -> bool:
    with suppress(ShapeError):
        with suppress(Unsupported):
            Reading(goal, context, assumed, **how)
        return True
    return False


def mendings(claim: Claim, context: Context) -> Iterator[tuple[Repair, Statement]]:
    """Each statement that fits after a transpose is added, removed or moved."""
    goal = claim.statement
    for side in (RIGHT, LEFT):
        for variant in claim.variants(goal.args[side]):
            sides = (*goal.args[:side], variant.node, *goal.args[side + 1 :])
            if variant.is_transpose and attempted(mended := Statement(goal.kind, sides), context):
                yield Repair(side, variant.text), mended


def proved_mending(claim: Claim, context: Context, timeout: float) -> Repair | None:
    """A transpose that makes the claim both fit and hold."""
    for repair, goal in islice(mendings(claim, context), MOST_PROOFS_TRIED):
        is_copy = goal.args[LEFT] == goal.args[RIGHT] and claim.role is Role.EQUATION
        if not is_copy and Judge(claim._replace(statement=goal), context, timeout / 3).proof():
            return repair
    return None


def misfit(claim: Claim, context: Context, error: ShapeError, timeout: float) -> Outcome:
    goal = claim.statement
    used, free = context.closure(goal.args)
    declared = [atom for atom in (*used, *free) if atom in context.shapes]
    places = [context.declared_at[atom] for atom in declared if atom not in context.pinned]
    places += [definition.place for definition in used.values()]
    is_local = all(context.is_near(place, NEARBY_SHAPES) for place in places)
    is_own_fault = is_local and not _fits(goal, context, is_bare=True)
    if not is_own_fault and goal.args[1:]:
        general = Judge(claim, context, timeout).under([], is_bare=True, has_shapes=is_local)
        if general.is_proved:
            return general
    if claim.is_loose or claim.cues.is_denied or "doubtful" in operations(*goal.args):
        is_sure = False
    elif isinstance(error, Collapse) or _is_vague(goal, error, declared, context):
        is_sure = goal.kind == "equal" and bool(proved_mending(claim, context, timeout))
    else:
        is_known = all(atom in declared for atom in free if atom.name.is_capital)
        is_sure = (is_own_fault and is_known) or any(mendings(claim, context))
    lines = ", ".join(map(str, sorted({context.declared_at[atom].line for atom in declared})))
    where = f", with the shapes from line{'s' if ',' in lines else ''} {lines}" if lines else ""
    return Outcome(Verdict.ILL_FORMED if is_sure else SKIPPED, f"{error}{where}", claim=claim)


def _is_vague(goal: Statement, error: ShapeError, declared: list[Node], context: Context) -> bool:
    """Whether the clash may come from how we read the text."""
    return (
        not declared
        or "a scalar" in str(error)  # most often I is left out, or the scalar is broadcast
        or any(map(context.is_square_only_in_words, declared))
        or _fits(goal, context, convention(ROW_VECTORS))
        or any(atom.op != "name" and not context.lookup(atom) for atom in atoms(*goal.args))
    )
