"""What a reader takes for granted: covariances are definite, K_fu = K_ufᵀ, N counts the data."""

import re
from collections.abc import Iterator
from itertools import product

from ...terms.graph import Term
from ...terms.sizes import Size
from ..notation.syntax import Node, atoms, node, walk
from .build import DEVIATION, INVERSE_WEIGHT, PRECISION, ROW_GRADIENT, Statement, equation
from .calculus import without_rate
from .context import Context
from .definitions import Definition
from .kinds import USUALLY_SCALAR
from .readings import Assumption, Reading, attempted, convention

MOST_READINGS = 27
MOST_SIZES_GUESSED = 3
_COVARIANCES = frozenset(["P", "\\Sigma", "\\varSigma", "\\Gamma", "\\Lambda", "\\Omega"])
_COVARIANCES_UNLESS_TRANSPOSED = frozenset("QRKCSBMVW")
_SPREADS = {PRECISION: {"\\Lambda", "\\lambda", "\\tau", "\\beta"}, DEVIATION: {"\\sigma", "s"}}
_COUNTS = frozenset("nmdkpqrNMDKPT")
_WORDS = {"spd": "symmetric positive definite", "symmetric": "symmetric", "diagonal": "diagonal"}


def has(atom: Node, quality: str) -> Assumption:
    return Assumption(f"{atom} is {_WORDS[quality]}", "hypothesis", Statement(quality, (atom,)))


def projection(atom: Node) -> Assumption:
    statement = equation(node("mul", node("transpose", atom), atom), atom)
    return Assumption(f"{atom} is an orthogonal projection", "hypothesis", statement)


def weaker(assumption: Assumption) -> list[Assumption]:
    if assumption.kind == "hypothesis" and assumption.text.endswith(_WORDS["spd"]):
        return [has(assumption.subject.args[0], "symmetric")]
    return []


def natural_readings(plain: Reading, context: Context) -> list[list[Assumption]]:
    """The assumptions of each, the likeliest first."""
    twins = _twins(plain, context)
    mirrored = {atom for item in twins for atom in (item.subject, *atoms(item.value.body))}
    granted = [
        _granted(atom, term, plain, context)
        for atom, term in plain.terms.items()
        if atom not in mirrored and atom.op != "operator"
    ]
    assumed = [*plain.assumed, *twins, *filter(None, granted)]
    reading = attempted(plain.goal, context, assumed) or plain
    return [reading.assumed + choice for choice in _choices(reading, context)]


def _mirrors(atom: Node) -> Iterator[Node]:
    """K_{uf} for K_{fu}, and K(y, x) for K(x, y)."""
    name = atom.name
    if atom.op == "name":
        yield from (node("name", data=name._replace(sub=sub)) for sub in _swapped(name.sub))
        yield from (node("name", data=name._replace(sup=sup)) for sup in _swapped(name.sup))
    elif len(atom.args) == 2:
        text = ",".join(reversed(atom.data[1].split(",")))
        yield Node(atom.op, atom.args[::-1], (name, text))


def _swapped(script: str) -> Iterator[str]:
    if "|" in script:
        return
    if "," in script:
        first, second, *_ = script.split(",")
        yield f"{second.strip()},{first.strip()}"
        return
    for cut in [match.start() for match in re.finditer(r"\\[a-zA-Z]+|[^\s_^{}]", script)][1:]:
        yield from (script[cut:].strip() + glue + script[:cut].strip() for glue in ("", " "))


def _twins(reading: Reading, context: Context) -> list[Assumption]:
    found, terms = [], reading.terms
    paired: set[Node] = set()
    for atom, term in terms.items():
        twins = (twin for twin in _mirrors(atom) if twin != atom and twin in terms)
        twin = next((twin for twin in twins if term.shape or not terms[twin].shape), None)
        if twin and atom not in paired:
            paired |= {atom, twin}
            text = f"{twin} = {atom}^\\top"
            body = Definition(twin, node("transpose", atom), context.place, text)
            found.append(Assumption(text, "definition", twin, body))
    return found


def _granted(atom: Node, term: Term, reading: Reading, context: Context) -> Assumption | None:
    known, letter = context.properties.get(atom, set()), atom.name.letter
    if (moving := without_rate(atom.name)) != atom.name:
        is_symmetric = moving.letter in _COVARIANCES | _COVARIANCES_UNLESS_TRANSPOSED
        return has(atom, "symmetric") if term.shape and term.is_square and is_symmetric else None
    if (
        known & {"spd", "not symmetric", "skew", "orthogonal"}
        or projection(atom) in reading.assumed
    ):
        return None
    if not term.shape:
        is_signed = reading.goal.kind != "equal" and letter not in USUALLY_SCALAR
        if is_signed or _is_count(atom, reading):
            return None
        return Assumption(f"{atom} > 0", "hypothesis", Statement("spd", (atom,)))
    if not term.is_square:
        return Assumption(f"{atom} is square", "square", atom) if letter == "L" else None
    if "idempotent" in known:
        return has(atom, "symmetric")
    is_transposed = atom in context.everywhere.transposed
    is_usual = letter in _COVARIANCES_UNLESS_TRANSPOSED and not is_transposed
    if "covariance" in known or letter in _COVARIANCES or is_usual:
        return has(atom, "symmetric" if "not spd" in known else "spd")
    return has(atom, "symmetric") if not is_transposed and _is_in_a_form(atom, reading) else None


def _is_in_a_form(atom: Node, reading: Reading) -> bool:
    """Whether the matrix or its inverse stands between a transpose and something else."""
    for part in reading.parts():
        if (part.is_weighted or part.op == "normal") and atom in atoms(part.args[-1]):
            return True
        triples = zip(part.args, part.args[1:], part.args[2:]) if part.op == "mul" else ()
        if any("transpose" in (a.op, c.op) and atom in atoms(b) for a, b, c in triples):
            return True
    return False


def _choices(reading: Reading, context: Context) -> list[list[Assumption]]:
    """Of these at most one is right: they differ in conventions, and in the size that N counts."""
    texts = []
    if any(part.is_weighted for part in reading.parts()):
        texts.append(INVERSE_WEIGHT)
    spreads = (part.args[-1] for part in reading.parts() if part.op == "normal")
    letters = {spread.name.letter for spread in spreads if spread.is_atom}
    texts += [text for text, usual in _SPREADS.items() if letters & usual]
    is_settled = convention(ROW_GRADIENT) in reading.assumed
    if not is_settled and any(part.op in ("gradient", "derivative") for part in reading.parts()):
        texts.append(ROW_GRADIENT)
    # Assuming a convention that the text has set undoes it, which needs no mention.
    conventions = [
        (None, convention(text)._replace(text="" if text in context.conventions else text))
        for text in texts
    ]
    picks = product(*conventions, *_size_guesses(reading))
    ranked = sorted(picks, key=lambda pick: pick[len(conventions) :].count(None))
    return [list(filter(None, pick)) for pick in ranked[:MOST_READINGS]]


def _size_guesses(reading: Reading) -> list[list[Assumption | None]]:
    """For each count such as N, and each I with nothing beside it, the sizes that it may be."""
    builder, algebra, owners = reading.builder, reading.builder.algebra, _size_owners(reading)

    def guesses(subject: Node | int, words: str) -> list[Assumption | None]:
        return [
            Assumption(f"{words} is {owner}", "size", subject, (atom, axis))
            for atom, axis, owner in owners.values()
        ]

    counts = [
        [*guesses(atom, str(atom)), None]
        for atom, value in builder.atoms.items()
        if algebra.is_scalar(value) and _is_count(atom, reading) and value.term().op != "dimension"
    ]
    owned = {name for side in owners for name in side.names}
    unsized = {
        algebra.settled(side): guesses(index, "the size of I")
        for index, side in enumerate(builder.identities)
        if algebra.is_unknown(side) and owned.isdisjoint(algebra.settled(side).names)
    }
    return [*counts, *unsized.values()][:MOST_SIZES_GUESSED] if owners else []


def _is_count(atom: Node, reading: Reading) -> bool:
    """Whether a scalar has a letter for sizes, and is at most a sum of such."""
    definition = reading.definitions.get(atom)
    return all(
        part.op in ("add", "neg") or (part.op == "name" and part.name.letter in _COUNTS)
        for part in (atom, *(walk(definition.body) if definition else ()))
    )


def _size_owners(reading: Reading) -> dict[Size, tuple[Node, str, str]]:
    """Each size that occurs, with an atom that has it and words for that; vectors first."""
    algebra, values = reading.builder.algebra, reading.builder.atoms
    owners: dict[Size, tuple[Node, str, str]] = {}
    for atom in sorted(values, key=lambda atom: not algebra.is_one(values[atom].cols)):
        height = "length" if algebra.is_one(values[atom].cols) else "number of rows"
        for axis, words in (("rows", height), ("cols", "number of columns")):
            side = algebra.settled(getattr(values[atom], axis))
            if side.number is None:
                owners.setdefault(side, (atom, axis, f"the {words} of {atom}"))
    return owners
