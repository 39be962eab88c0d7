"""Reasons why a relation that has a counterexample raises no alarm. Each is "" if there is none."""

from itertools import product

from ..meaning.circumstances import is_lookalike
from ..meaning.context import Context
from ..meaning.declarations import is_property
from ..meaning.readings import Reading
from ..notation.syntax import BINDERS, DIFFERENTIAL, Node, atoms, leaves, node, operations, walk
from .claims import LEFT, RIGHT, Claim, Role
from .repairs import LONG_FORMULA

CONDITION = "not an identity, so taken as an equation that is assumed or to be solved"
_COMPOUND = {"tr", "det", "bars", "power", "group", "function", "kron"}


def excuse(claim: Claim, reading: Reading, context: Context) -> str:
    """One that holds even if a slip-sized edit mends the relation."""
    if claim.is_insisted:
        return ""
    if claim.cues.is_denied:
        return "not an identity, and the text does not seem to claim it"
    if claim.is_loose or any(part.op == "doubtful" for part in reading.parts()):
        return "not an identity as read, but the layout leaves the reading in doubt"
    if _is_posed(claim, reading) or _gives_a_value(claim, reading) or _names_blocks(reading):
        return CONDITION
    if any(_is_perturbed(part) for side in reading.goal.args for part in walk(side)):
        return "not an identity, but it may hold to first order"
    return _open_constant(reading) or _open_function(reading) or _unsure_name(reading, context)


def excuse_without_slip(claim: Claim, reading: Reading, context: Context) -> str:
    """One for sides that differ by more than a slip."""
    if claim.is_insisted:
        return ""
    left, right = reading.variables
    is_derivative = reading.goal.args[LEFT].op in BINDERS
    if not (left == right or (is_derivative and right <= left)):
        return CONDITION
    if claim.role in (Role.AGAIN, Role.OUTVOTED) or reading.goal.kind != "equal":
        return CONDITION
    if claim.cues.is_rough or claim.cues.is_assumed:
        return CONDITION
    if not reading.free:
        return ""  # plain arithmetic
    is_lone = claim.role is Role.EQUATION and not claim.cues.is_identity and not is_derivative
    if is_lone and (not claim.is_display or len(left) < 2):
        return CONDITION
    written = [set(atoms(side)) for side in reading.goal.args]
    for atom in reading.names:
        is_open = context.is_entangled(atom) if atom in reading.free else atom in context.obscure
        is_late = atom in context.set_late and written[LEFT] != written[RIGHT]
        if is_open or is_late or atom in context.redefined:
            return f"not an identity, but it may rest on what the text says of {atom}"
    return ""


def _has_binder(reading: Reading) -> bool:
    return not operations(*reading.goal.args).isdisjoint(BINDERS)


def _is_posed(claim: Claim, reading: Reading) -> bool:
    """Whether a lone equation is short enough to be a hypothesis, or is introduced as one."""
    if claim.role is not Role.EQUATION or claim.cues.is_identity or _has_binder(reading):
        return False
    sides = reading.goal.args
    shorter, longer = sorted(map(leaves, sides))
    inner = (part.args[0] for side in sides for part in walk(side) if part.op == "transpose")
    is_compound = operations(*sides) & _COMPOUND or not all(part.is_atom for part in inner)
    is_plain = not is_compound or shorter <= 1
    is_trivial = longer <= 2 and is_plain and not reading.definitions
    is_long = shorter + longer >= LONG_FORMULA and reading.is_balanced
    return is_trivial or is_property(*sides) or (claim.cues.is_assumed and not is_long)


def _gives_a_value(claim: Claim, reading: Reading) -> bool:
    """Whether something is set to a number, or to 0 or I, and is not worked out to be that."""
    sides = reading.goal.args
    if all(side.op in ("number", "zero") for side in sides):
        return True
    constants = [side for side in sides if not leaves(side)]
    if not constants or not reading.free:
        return False
    is_worked = bool(reading.definitions) or max(map(leaves, sides)) >= 6
    is_condition = _has_binder(reading) or claim.cues.is_assumed or constants[0].op == "zero"
    return (
        is_condition or not is_worked or (claim.role is Role.AGAIN and constants[0].op == "number")
    )


def _names_blocks(reading: Reading) -> bool:
    """Whether one side is a block matrix of names that the other side does not have."""
    sides, variables = reading.goal.args, reading.variables
    return variables[LEFT].isdisjoint(variables[RIGHT]) and any(
        side.op == "block" and set(side.args) <= set(reading.free) for side in sides
    )


def _is_perturbed(part: Node) -> bool:
    """Whether it is X + dX."""
    return part.op == "add" and any(
        node("derivative", x, DIFFERENTIAL) in part.args for x in part.args
    )


def _open_constant(reading: Reading) -> str:
    ends = [side.args[-1] for side in reading.goal.args if side.op == "add"]
    is_scalar = not reading.problem.goal.args[LEFT].shape
    has_letter = is_scalar and any(end.op == "name" and end.name.letter in "Cc" for end in ends)
    has_word = any(part.op == "constant" for part in reading.parts()) and not _has_binder(reading)
    return (
        "not an identity, but a term may stand for any constant" if has_letter or has_word else ""
    )


def _open_function(reading: Reading) -> str:
    left, right = reading.variables
    for atom in () if _has_binder(reading) else reading.terms:
        is_kernel = len(atom.args) == 2 and atom.name.letter in ("K", "k")
        if atom.op == "call" and str(atom) in left ^ right and not is_kernel:
            return f"it depends on {atom}, which the text does not define"
    return ""


def _unsure_name(reading: Reading, context: Context) -> str:
    left, right = reading.variables
    names = {atom.name: atom for atom in reading.names if atom.op == "name"}
    for a, b in product(names, repeat=2):
        if is_lookalike(a, b) and {str(a), str(b)} & (left ^ right):
            return f"not an identity as written, but {a} may stand for {b}"
    for name, atom in names.items():
        is_marked = name.is_capital and name.sup not in ("", "-")
        if is_marked and name._replace(sup="") in names and atom not in context.definitions:
            return f"the superscript of {name} may be an operation"
    return ""
