"""What else a text says of the names in a relation, and its author may be relying on."""

import re
from collections.abc import Container, Iterator
from itertools import combinations, product

from ..notation.spellings import BOLD
from ..notation.syntax import IDENTITY, Name, Node, atoms, node, shifted
from .build import Statement, equation
from .context import Context
from .definitions import Definition, is_factorisation
from .kinds import USUALLY_SCALAR, Kind
from .natural import has, projection
from .readings import Assumption, Reading

MOST_TRIED_SINGLY = 4
MOST_DEFINITIONS_UNDONE = 6
_STRUCTURES = ("symmetric", "orthogonal", "diagonal", "full_column_rank", "full_row_rank")
Group = list[Assumption]


def circumstances(
    reading: Reading, context: Context, mentions: Container[str], looks_ahead: bool
) -> Iterator[Group]:
    """Each is a set of assumptions to try. `mentions` are the qualities named in nearby words."""
    latest = filter(None, map(context.latest, reading.free))
    special = [_defined(item) for item in latest if not item.is_circular]
    constraints = _constraints(reading, context)
    later = _later(reading, context) if looks_ahead else []
    other_steps = _at_other_steps(reading, context)
    aliases, decomposition = _aliases(reading, context), _decomposition(reading, context)
    yield from filter(
        None,
        (
            special,
            _factorised(reading, context),
            constraints,
            later,
            decomposition,
            aliases,
            other_steps,
        ),
    )
    for group in (special, constraints, later, other_steps):
        if len(group) > 1:
            yield from ([item] for item in group[:MOST_TRIED_SINGLY])
    yield from _earlier(reading, context)
    yield from filter(None, _mentioned(reading, context, mentions))


def _defined(definition: Definition, remark: str = "") -> Assumption:
    text = f"{definition.text} (line {definition.place.line}){remark}"
    return Assumption(text, "definition", definition.head, definition)


def _constraints(reading: Reading, context: Context) -> Group:
    """Equations that were assumed, and what was said of names that have a definition."""
    calls = {
        atom: call
        for atom in reading.free
        if atom.op == "name" and (call := context.constrained_calls.get(atom.name))
    }
    names = {*reading.names, *calls.values()}
    constraints = {item for atom in names for item in context.constraints.get(atom, ())}
    found = [
        Assumption(f"{item.text} (line {item.place.line})", "hypothesis", item.statement)
        for item in sorted(constraints, key=lambda item: (-item.place.formula, item.text))
        if all(
            a in names or a.name.letter in USUALLY_SCALAR
            for a in context.closure(item.statement.args)[1]
        )
    ]
    found = found[:MOST_TRIED_SINGLY]
    found += [_alias(atom, call, context) for atom, call in calls.items() if found]
    stated = context.facts(reading.definitions, _STRUCTURES)
    return found + [Assumption("", "hypothesis", item) for item in stated]


def _factorised(reading: Reading, context: Context) -> Group:
    """K = L Lᵀ as the definition of K, which is easier to work with than as an equation."""
    found = []
    for atom in reading.names:
        for (_, (factors, *wholes)), place, text in context.constraints.get(atom, ()):
            is_used = is_factorisation(factors) and set(atoms(factors)) <= set(reading.free)
            if is_used and wholes == [atom]:
                found.append(_defined(Definition(atom, factors, place, text)))
    return found


def _later(reading: Reading, context: Context) -> Group:
    ahead = [queue[0] for atom in reading.free if (queue := context.later.get(atom))]
    return [_defined(item) for item in ahead if not context.depends(item.body, item.head)]


def _earlier(reading: Reading, context: Context) -> Iterator[Group]:
    """A name that was set more than once may have an earlier value, or none."""
    for atom in list(reading.definitions)[:MOST_DEFINITIONS_UNDONE]:
        for earlier in context.definitions.get(atom, [])[-3:-1]:
            if not earlier.is_circular:
                yield [_defined(earlier)]
        if atom in context.redefined:
            yield [Assumption("", "definition", atom, None)]


def _orthonormal(atom: Node, is_square: bool) -> Assumption:
    gram = equation(node("mul", node("transpose", atom), atom), IDENTITY)
    statement = Statement("orthogonal", (atom,)) if is_square else gram
    return Assumption(f"{atom} has orthonormal columns", "hypothesis", statement)


def _decomposition(reading: Reading, context: Context) -> Group:
    """The usual letters of an eigenvalue, singular value or QR decomposition."""
    matrices = {atom: term.is_square for atom, term in reading.terms.items() if term.shape}
    bases = [
        _orthonormal(atom, is_square)
        for atom, is_square in matrices.items()
        if atom.name.letter in ("U", "V", "Q") and atom in context.everywhere.transposed
    ]
    spectra = [
        has(atom, "diagonal")
        for atom, is_square in matrices.items()
        if is_square and atom.name.letter in ("D", "S", "\\Sigma", "\\Lambda")
    ]
    return bases + spectra if bases else []


def _mentioned(reading: Reading, context: Context, mentions: Container[str]) -> Iterator[Group]:
    """A quality that is named nearby may belong to any matrix, whatever the sentence is about."""
    matrices = [atom for atom, term in reading.terms.items() if term.shape and atom.name.is_capital]
    squares = [atom for atom in matrices if reading.terms[atom].is_square][:MOST_TRIED_SINGLY]
    usage = context.everywhere
    plain = [
        atom
        for atom in squares
        if atom not in usage.transposed and "not symmetric" not in context.properties[atom]
    ]
    for quality in ("symmetric", "diagonal"):
        if quality in mentions:
            yield [has(atom, quality) for atom in plain]
    if "idempotent" in mentions:
        yield from ([projection(atom)] for atom in squares if atom not in usage.inverted)
    if "orthogonal" in mentions:
        for atom in matrices[:MOST_TRIED_SINGLY]:
            yield [_orthonormal(atom, atom in squares)]
    if "commute" in mentions:
        for a, b in combinations(squares, 2):
            commuting = equation(node("mul", a, b), node("mul", b, a))
            yield [Assumption(f"{a} and {b} commute", "hypothesis", commuting)]
    is_unmarked = not any(map(context.is_marked_as_matrix, matrices))
    if "one dimension" in mentions or (is_unmarked and "no matrices" in mentions):
        yield [Assumption(f"{atom} is a scalar", "kind", atom, Kind.SCALAR) for atom in matrices]


def is_lookalike(a: Name, b: Name) -> bool:
    """Whether a careless author may write `a` for `b`: K for K_k, x^a for x^{(a)}, x for bold x."""
    variants = []
    if BOLD in (a.font, b.font):
        variants.append(a._replace(font=b.font))
    if not a.sub and re.fullmatch(r"[ijknt]([-+|].*)?|(\w)\2", b.sub):
        variants.append(a._replace(sub=b.sub))
    if a.sup.strip("()") == b.sup.strip("()"):
        variants.append(a._replace(sup=b.sup))
    return a != b and b in variants


def _alias(atom: Node, other: Node, context: Context) -> Assumption:
    alias = Definition(atom, other, context.place, "")
    return Assumption(f"{atom} is {other}", "definition", atom, alias)


def _aliases(reading: Reading, context: Context) -> Group:
    near = [atom for atom in reading.names if atom.op == "name"]
    found: dict[Node, Assumption] = {}
    for atom in (atom for atom in reading.free if atom.op == "name"):
        for other in (*near, *context.by_letter[atom.name.letter]):
            is_alike = is_lookalike(atom.name, other.name) and other not in found
            if is_alike and not context.depends(other, atom):
                found[atom] = _alias(atom, other, context)
                break
    for atom in reading.free:
        bare = node("name", data=atom.name)
        if atom.op == "call" and len(atom.args) == 1 and bare in near and bare not in found:
            found[bare] = _alias(bare, atom, context)
    return list(found.values())


def _at_other_steps(reading: Reading, context: Context) -> Group:
    """Definitions given for one time step, such as k + 1, and used at another."""
    found = []
    for atom in (atom for atom in reading.free if atom.op == "name"):
        for head, steps in product(context.by_letter[atom.name.letter], (1, -1)):
            definition = context.latest(head)
            if definition and head != atom and shifted(head, steps) == atom:
                moved = definition._replace(head=atom, body=shifted(definition.body, steps))
                if not context.depends(moved.body, atom):
                    found.append(_defined(moved, " at every step"))
                    break
    return found
