"""What to say when sizes clash: the formula may be ill-formed, or only its letters reused."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from ..errors import ShapeError, Unsupported
from ..result import Verdict
from .build import ROW_VECTORS, Statement
from .context import FACTS, Context
from .findings import SKIPPED
from .judge import Claim, Collapse, Judge, Outcome, Role
from .readings import Assumption, Reading
from .syntax import Node, atoms, node, walk


def _fits(goal: Statement, context: Context, *assumed: Assumption, **how: bool) -> bool:
    with suppress(ShapeError):
        with suppress(Unsupported):
            Reading(goal, context, assumed, **how)
        return True
    return False


def _transposed_once(root: Node) -> Iterator[Node]:
    """The expression with one transpose added or removed, in every way."""
    if root.op == "transpose":
        yield root.args[0]
    elif root.is_atom:
        yield node("transpose", root)
    elif root.op not in ("number", "identity", "zero"):
        for index, arg in enumerate(root.args):
            for new in _transposed_once(arg):
                yield replace(root, args=(*root.args[:index], new, *root.args[index + 1 :]))


def mended(goal: Statement, context: Context) -> Iterator[tuple[int, Statement]]:
    """Each statement that fits after one transpose, with the side that changed."""
    for side in reversed(range(len(goal.args))):
        for new in islice(_transposed_once(goal.args[side]), 60):
            args = (*goal.args[:side], new, *goal.args[side + 1 :])
            with suppress(ShapeError, Unsupported):
                if not Reading(Statement(goal.kind, args), context).builder.collapsed():
                    yield side, Statement(goal.kind, args)


def proved_mending(claim: Claim, context: Context, timeout: float) -> tuple[int, Statement] | None:
    """A transpose that makes the claim both fit and hold."""
    for side, goal in islice(mended(claim.statement, context), 4):
        is_copy = goal.args[0] == goal.args[1] and claim.role is not Role.AGAIN
        judge = Judge(replace(claim, statement=goal), context, timeout / 4)
        with suppress(ShapeError):
            if not is_copy and judge.run().verdict == Verdict.PROVED:
                return side, goal
    return None


def misfit(claim: Claim, context: Context, error: ShapeError, timeout: float) -> Outcome:
    goal = claim.statement
    if isinstance(error, Collapse):
        is_slip = not claim.is_loose and not claim.cues.is_denied and goal.kind == "equal"
        is_slip = is_slip and bool(proved_mending(claim, context, timeout))
        return Outcome(Verdict.ILL_FORMED if is_slip else SKIPPED, str(error), claim=claim)
    used, free = context.closure(goal.args)
    declared = [atom for atom in (*used, *free) if atom in context.shapes]
    lines = sorted({context.declared_at[atom].line for atom in declared})
    where = f", with the shapes from line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}"
    reason = f"{error}{where if lines else ''}"
    places = [context.declared_at[a] for a in declared if a not in context.pinned]
    places += [definition.place for definition in used.values()]
    is_local = all(context.is_near(place, 40) for place in places)
    is_own_fault = not _fits(goal, context, is_bare=True)
    if not (is_local and is_own_fault) and goal.args[1:]:
        general = Judge(claim, context, timeout).attempt([], is_bare=True, has_shapes=is_local)
        if general.verdict == Verdict.PROVED:
            return general
    is_vague = (
        not declared
        or claim.is_loose
        or claim.cues.is_denied
        or "a scalar" in str(error)  # most often I is left out, or the scalar is broadcast
        or any(part.op == "doubtful" for side in goal.args for part in walk(side))
        or any(_is_square_only_in_words(atom, context) for atom in declared)
        or _fits(goal, context, Assumption("", "convention", ROW_VECTORS))
        or any(atom.op != "name" for atom in atoms(*goal.args) if atom not in used)
    )
    is_sure = not is_vague and ((is_local and is_own_fault) or any(mended(goal, context)))
    return Outcome(Verdict.ILL_FORMED if is_sure else SKIPPED, reason, claim=claim)


def _is_square_only_in_words(atom: Node, context: Context) -> bool:
    qualities = {"square", *FACTS} - {"full_column_rank", "full_row_rank"}
    return len(set(context.shapes[atom])) > 1 and bool(context.properties[atom] & qualities)
