"""A relation as a problem for the prover, under the readings that an author leaves unsaid."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, islice, product
from typing import Any, NamedTuple

from ..errors import ShapeError
from ..terms import graph as g
from ..terms.facts import Problem
from ..terms.graph import Term
from ..terms.sizes import ONE, Size
from .build import (
    IMPLIED_IDENTITY,
    INVERSE_WEIGHT,
    ROW_GRADIENT,
    Builder,
    Setting,
    Statement,
)
from .context import FACTS, Context, Definition
from .kinds import USUALLY_SCALAR, Kind
from .syntax import IDENTITY, Name, Node, atoms, node, shifted, walk
from .tidy import BOLD

MOST_SIZE_GUESSES = 27
_COVARIANCES = frozenset([*"PQRKCS", "\\Sigma", "\\varSigma", "\\Gamma", "\\Lambda", "\\Omega"])
_COUNTS = frozenset("nmdkpqrNMDKPT")
_WORDS = {
    "spd": "symmetric positive definite", "psd": "symmetric positive semidefinite",
    "symmetric": "symmetric", "diagonal": "diagonal",
}  # fmt: skip


class Assumption(NamedTuple):
    """One addition to what the text states. `text` is empty if it needs no mention."""

    text: str
    kind: str  # hypothesis, definition, square, size, kind or convention
    subject: Any
    value: Any = None


class Reading:
    """The problem that a statement poses. Raises ShapeError or Unsupported, as `Builder` does."""

    def __init__(
        self,
        goal: Statement,
        context: Context,
        assumed: Sequence[Assumption] = (),
        is_bare: bool = False,
        has_shapes: bool = True,
    ) -> None:
        """A bare reading forgets definitions and hypotheses, as for a general identity."""
        self.assumed, self.goal = list(assumed), goal

        def of(kind: str) -> dict[Any, Any]:
            return {item.subject: item.value for item in assumed if item.kind == kind}

        roots = [*goal.args, *(arg for statement in of("hypothesis") for arg in statement.args)]
        extra: dict[Node, Definition | None] = of("definition")
        extra |= {count: None for count in of("size") if isinstance(count, Node)}
        if is_bare:
            extra = {atom: None for atom in atoms(*roots) if atom.op == "name"} | extra
        self.definitions, self.free = context.closure(roots, extra)
        involved = [*self.definitions, *self.free]
        stated = [
            Statement(quality, (atom,))
            for atom in self.free * (not is_bare)
            for quality in sorted(context.properties.get(atom, ()))
            if quality in FACTS
        ]
        kinds = {atom: context.kinds[atom] for atom in self.free if atom in context.kinds}
        shapes = {a: context.shapes[a] for a in involved if a in context.shapes and has_shapes}
        definitions = {atom: (item.head, item.body) for atom, item in self.definitions.items()}
        conventions = context.conventions ^ frozenset(of("convention"))
        setting = Setting(context.everywhere, definitions, shapes, kinds | of("kind"), conventions)
        self.builder = builder = Builder(setting, roots)
        for count in context.counts:
            builder.size_of(count)
        make_goal = builder.statement(goal)
        hypotheses = [builder.statement(item) for item in (*of("hypothesis"), *stated)]
        for atom in of("square"):
            builder.square(builder.value(atom), "being square")
        for subject, (atom, axis) in of("size").items():
            if isinstance(subject, Node):
                own = builder.size_of(subject, is_declared=False)
            else:
                own = builder.identities[subject % len(builder.identities)]
            builder.sizes.unify(own, getattr(builder.value(atom), axis))
        facts = (make() for make in hypotheses)
        # A scalar is symmetric and diagonal anyway.
        kept = (f for f in facts if f.args[0].shape or f.kind not in ("symmetric", "diagonal"))
        self.problem = Problem(make_goal(), tuple(dict.fromkeys(kept)))
        self.terms = builder.free_atoms()

    def parts(self) -> Iterator[Node]:
        for root in (*self.goal.args, *(item.body for item in self.definitions.values())):
            yield from walk(root)


def fitted(goal: Statement, context: Context) -> Reading:
    """The plain reading, or else the nearest in which no guess about a letter makes sizes clash."""
    failure: ShapeError | Reading
    try:
        failure = Reading(goal, context)
        if not failure.builder.collapsed():
            return failure
    except ShapeError as error:
        failure = error
    _, free = context.closure(goal.args)
    unsure = [a for a in free if a not in context.shapes and not a.name.is_bold][:8]
    changes = [
        Assumption("", "kind", atom, kind)
        for atom in unsure
        for kind in (Kind.SCALAR, Kind.MATRIX if atom.name.is_capital else Kind.COLUMN)
        if kind is not Kind.SCALAR or atom not in context.everywhere.transposed
    ]
    pairs = (pair for pair in combinations(changes, 2) if pair[0].subject != pair[1].subject)
    identity = Assumption(IMPLIED_IDENTITY, "convention", IMPLIED_IDENTITY)
    for assumed in [*zip(changes), (identity,), *islice(pairs, 30)]:
        try:
            reading = Reading(goal, context, assumed)
        except ValueError:
            continue
        if not reading.builder.collapsed():
            return reading
    if isinstance(failure, ShapeError):
        raise failure
    return failure


def _has(atom: Node, quality: str) -> Assumption:
    return Assumption(f"{atom} is {_WORDS[quality]}", "hypothesis", Statement(quality, (atom,)))


def _mirrors(atom: Node) -> list[Node]:
    """K_{uf} for K_{fu}, and K(y, x) for K(x, y)."""
    name = atom.name
    if atom.op == "call":
        text = ",".join(reversed(atom.data[1].split(",")))
        return [Node("call", atom.args[::-1], (name, text))] if len(atom.args) == 2 else []
    found = []
    for script in ("sub", "sup"):
        text = getattr(name, script)
        cuts = [m.start() for m in re.finditer(r"\\[a-zA-Z]+|[^\s_^{}]", text)][1:]
        halves = [text.split(",")] if "," in text else [(text[:i], text[i:]) for i in cuts]
        for first, second, *_ in halves * ("|" not in text):
            for glue in [","] if "," in text else ["", " "]:
                swapped = f"{second.strip()}{glue}{first.strip()}"
                found.append(node("name", data=name._replace(**{script: swapped})))
    return found


def natural(reading: Reading, context: Context) -> list[Assumption]:
    """What a reader takes for granted: covariances are definite, K_fu = K_ufᵀ, L is square."""
    found: list[Assumption] = []
    mirrored: set[Node] = set()
    for atom, term in reading.terms.items():
        for twin in _mirrors(atom) * (atom not in mirrored):
            is_transpose = twin in reading.terms and reading.terms[twin].rows is term.cols
            if twin != atom and twin in reading.terms and (is_transpose or term.shape):
                mirrored |= {atom, twin}
                text = f"{twin} = {atom}^\\top"
                body = Definition(twin, node("transpose", atom), context.place, text)
                found.append(Assumption(text, "definition", twin, body))
                break
    for atom, term in reading.terms.items():
        known = context.properties.get(atom, set())
        name = atom.name
        if atom in mirrored or "spd" in known or atom.op == "operator":
            continue
        if not term.shape:
            is_signed = reading.goal.kind != "equal" and name.letter not in USUALLY_SCALAR
            if is_signed or _is_count(atom, reading):
                continue
            found.append(Assumption(f"{atom} > 0", "hypothesis", Statement("spd", (atom,))))
        elif not term.is_square:
            if name.letter == "L":
                found.append(Assumption(f"{atom} is square", "square", atom))
        elif not known & {"not symmetric", "skew", "orthogonal"}:
            is_transposed = atom in context.everywhere.transposed
            is_covariance = "covariance" in known or (
                name.letter in _COVARIANCES and (not is_transposed or name.letter not in "KCQSR")
            )
            if is_covariance or (name.letter in "BMVW" and not is_transposed):
                found.append(_has(atom, "symmetric" if "not spd" in known else "spd"))
            elif not is_transposed and _is_in_a_form(atom, reading):
                found.append(_has(atom, "symmetric"))
    return found


def _is_in_a_form(atom: Node, reading: Reading) -> bool:
    """Whether the matrix or its inverse stands between a transpose and something else."""
    for part in reading.parts():
        if part.op == "mul":
            for before, middle, after in zip(part.args, part.args[1:], part.args[2:]):
                if "transpose" in (before.op, after.op) and atom in atoms(middle):
                    return True
        if part.op in ("norm", "inner", "normal") and atom in atoms(part.args[-1]):
            return True
    return False


def weaker(assumption: Assumption) -> list[Assumption]:
    statement = assumption.subject
    if assumption.kind == "hypothesis" and assumption.text.endswith(_WORDS["spd"]):
        return [_has(statement.args[0], "symmetric")]
    return []


def alternatives(reading: Reading, context: Context) -> list[list[Assumption]]:
    """Choices of which at most one is right: the size that N counts, and conventions."""
    ops = {(part.op, len(part.args)) for part in reading.parts()}
    conventions = [INVERSE_WEIGHT] * bool(ops & {("norm", 2), ("inner", 3)})
    conventions += [ROW_GRADIENT] * any(op in ("gradient", "derivative") for op, _ in ops)
    choices = [
        [[], [Assumption("" if text in context.conventions else text, "convention", text)]]
        for text in conventions
    ]
    builder, owners = reading.builder, _size_owners(reading)
    counts = {
        atom: str(atom)
        for atom, value in builder.atoms.items()
        if builder.is_scalar(value) and _is_count(atom, reading) and value.term().op != "dimension"
    }
    # The I in |σ²I| has nothing beside it to give it a size.
    owned = {name for side in owners for name in side.names}
    unsized = {
        builder.sizes(side): index
        for index, side in enumerate(builder.identities)
        if builder.sizes.is_unknown(side) and owned.isdisjoint(builder.sizes(side).names)
    }
    subjects = [*counts.items(), *((index, "the size of I") for index in unsized.values())]
    for subject, words in subjects[:3] * bool(owners):
        guesses = [
            [Assumption(f"{words} is {owner}", "size", subject, (atom, axis))]
            for atom, axis, owner in owners.values()
        ]
        choices.append(guesses + [[]] * (subject in counts))
    ranked = sorted(product(*choices), key=lambda picks: picks[len(conventions) :].count([]))
    return [[item for pick in picks for item in pick] for picks in ranked[:MOST_SIZE_GUESSES]]


def _is_count(atom: Node, reading: Reading) -> bool:
    """Whether a scalar has a letter for sizes, and is at most a sum of such."""
    definition = reading.definitions.get(atom)
    parts = walk(definition.body) if definition else ()
    is_sum = all(
        p.op in ("add", "neg") or (p.op == "name" and p.name.letter in _COUNTS) for p in parts
    )
    return atom.op == "name" and atom.name.letter in _COUNTS and is_sum


def _size_owners(reading: Reading) -> dict[Size, tuple[Node, str, str]]:
    """Each size that occurs, with an atom that has it and words for that; vectors first."""
    sizes, owners = reading.builder.sizes, {}
    for atom, value in sorted(
        reading.builder.atoms.items(), key=lambda a: sizes(a[1].cols) is not ONE
    ):
        rows = "length" if sizes.is_one(value.cols) else "number of rows"
        for axis, words in (("rows", rows), ("cols", "number of columns")):
            side = sizes(getattr(value, axis))
            if side.number is None and side not in owners:
                owners[side] = atom, axis, f"the {words} of {atom}"
    return owners


def _as_assumption(definition: Definition) -> Assumption:
    text = f"{definition.text} (line {definition.place.line})"
    return Assumption(text, "definition", definition.head, definition)


def circumstances(
    reading: Reading, context: Context, looks_ahead: bool
) -> Iterator[list[Assumption]]:
    """What else the text says of the names, and the author may be relying on."""
    names = {*reading.free, *reading.definitions}
    latest = [item for atom in reading.free if (item := context.latest(atom))]
    special = [_as_assumption(item) for item in latest if not item.is_circular]
    ahead = [queue[0] for atom in reading.free if (queue := context.later.get(atom))]
    ahead = ahead if looks_ahead else []
    later = [_as_assumption(item) for item in ahead if not context.depends(item.body, item.head)]
    constraints = sorted(
        {c for atom in names for c in context.constraints.get(atom, ())},
        key=lambda c: (-c.place.formula, c.text),
    )
    hypotheses = [
        Assumption(f"{c.text} (line {c.place.line})", "hypothesis", c.statement)
        for c in constraints
        if names.issuperset(context.closure(c.statement.args)[1])
    ][:4]
    hypotheses += [
        Assumption("", "hypothesis", Statement(quality, (atom,)))
        for atom in reading.definitions
        for quality in sorted(context.properties.get(atom, ()))
        if quality in FACTS and quality not in ("spd", "psd", "invertible")
    ]
    groups = [
        special,
        hypotheses,
        later,
        _decomposition(reading, context),
        _aliases(reading, context),
        _shifted(reading, context),
    ]
    yield from filter(None, groups)
    for group in (*groups[:3], groups[-1]):
        yield from ([item] for item in group[:4] * (len(group) > 1))
    for atom in list(reading.definitions)[:6]:
        for earlier in context.definitions.get(atom, [])[-3:-1]:
            if not earlier.is_circular:
                yield [_as_assumption(earlier)]
        if atom in context.redefined:
            yield [Assumption("", "definition", atom, None)]


def _decomposition(reading: Reading, context: Context) -> list[Assumption]:
    """The usual letters of an eigenvalue, singular value or QR decomposition."""
    found = []
    for atom, term in reading.terms.items() if context.has_decompositions else ():
        if atom.name.letter in "UVQ" and atom in context.everywhere.transposed and term.shape:
            gram = Statement("equal", (node("mul", node("transpose", atom), atom), IDENTITY))
            statement = Statement("orthogonal", (atom,)) if term.is_square else gram
            found.append(Assumption(f"{atom} has orthonormal columns", "hypothesis", statement))
    for atom, term in reading.terms.items() if found else ():
        if atom.name.letter in ("D", "S", "\\Sigma", "\\Lambda") and term.shape and term.is_square:
            found.append(_has(atom, "diagonal"))
    return found


def is_lookalike(a: Name, b: Name) -> bool:
    """Whether a careless author may write `a` for `b`: K for K_k, x^a for x^{(a)}, x for bold x."""
    is_index = not a.sub and re.fullmatch(r"[ijknt]([-+|].*)?|(\w)\2", b.sub)
    sups = {b.sup} if a.sup.strip("()") == b.sup.strip("()") else set()
    variants = [a._replace(font=b.font)] * (BOLD in (a.font, b.font))
    variants += [a._replace(sub=b.sub)] * bool(is_index) + [a._replace(sup=sup) for sup in sups]
    return a != b and b in variants


def _aliases(reading: Reading, context: Context) -> list[Assumption]:
    found: dict[Node, Assumption] = {}
    for atom in (atom for atom in reading.free if atom.op == "name"):
        near = [a for a in (*reading.definitions, *reading.free) if a.op == "name"]
        for other in (*near, *context.by_letter[atom.name.letter]):
            if is_lookalike(atom.name, other.name) and other not in found:
                if not context.depends(other, atom):
                    alias = Definition(atom, other, context.place, "")
                    found.setdefault(
                        atom, Assumption(f"{atom} is {other}", "definition", atom, alias)
                    )
    return list(found.values())


def _shifted(reading: Reading, context: Context) -> list[Assumption]:
    """Definitions given for one time step, such as k + 1, and used at another."""
    found = []
    for atom in (atom for atom in reading.free if atom.op == "name"):
        for head, steps in product(context.by_letter[atom.name.letter], (1, -1)):
            definition = context.latest(head)
            if definition and head != atom and shifted(head, steps) == atom:
                body = shifted(definition.body, steps)
                if not context.depends(body, atom):
                    text = f"{definition.text} (line {definition.place.line}) at every step"
                    moved = definition._replace(head=atom, body=body)
                    found.append(Assumption(text, "definition", atom, moved))
                    break
    return found


def variables_of(term: Term) -> set[str]:
    return {variable.data for variable in g.variables(term)}
