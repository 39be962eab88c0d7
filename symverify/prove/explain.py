"""A proof as a reader wants it: a few named steps, and the hypotheses that they use."""

from contextlib import suppress
from typing import NamedTuple

from ..errors import OutOfTime, Unsupported, time_limit
from ..kernel.check import Checker, branches, check, stand_ins
from ..kernel.field import UNITY
from ..kernel.proof import Proof, Rejected, Step
from ..kernel.words import framed, minus, rank, total
from ..terms import graph as g
from ..terms.facts import FALSE, Fact, fact
from .shorten import length, shortened

Line = tuple[str, Fact]
_SECONDS, _MOST_LINES, _LONGEST_LINE = 3.0, 12, 90
_REASONS = {
    "compute": "by exact or ball arithmetic",
    "inverse": "it has a one-sided inverse",
    "cancel": "multiply by a matrix of full rank, and expand",
    "null": "a semidefinite form vanishes only on its null space",
    "penrose": "the four Penrose equations hold",
    "root": "the semidefinite root is unique",
    "intertwine": "AN = NB gives f(A)N = Nf(B)",
    "squares": "compare the squares",
    "increasing": "exp and log are increasing",
    "tangent": "log det lies below its tangent",
    "cauchy_schwarz": "Cauchy–Schwarz",
    "det_order": "the determinant is increasing on semidefinite matrices",
    "trace_bound": "no eigenvalue is above the trace",
    "commuting": "semidefinite matrices that commute have a semidefinite product",
    "coercive": "a multiple of it has a definite symmetric part",
    "idempotent": "a projector of trace zero is zero",
    "narrow": "it passes through a smaller size",
    "deficient": "it has a null vector",
    "exchange": "each exchange of two columns changes the sign",
    "det_product": "the determinant of a product",
    "sylvester": "Sylvester's determinant identity",
    "cyclic": "the trace is cyclic",
    "nonsingular": "its determinant is not zero",
    "lemma": "by the earlier steps",
    "settle": "the equations contradict each other",
}
_IMPOSSIBLE = {
    "low_rank": "its factors are too narrow for this",
    "indefinite": "it is also at most zero, so this fails",
    "singular": "its determinant is zero, so this fails",
}
_WORKED_OUT = {
    "grad": "differentiate",
    "hessian": "differentiate twice",
    "derivative": "differentiate",
    "limit": "expand in a series about the limit point",
    "expectation": "take Gaussian moments",
}


class Explanation(NamedTuple):
    lines: list[Line]
    hypotheses: list[Fact]


def explain(proof: Proof) -> Explanation:
    lines = [("by the kernel", proof.problem.goal)]
    proof = _pruned(proof)
    with suppress(OutOfTime, Rejected, Unsupported), time_limit(_SECONDS):
        reasons: dict[Fact, str] = {}
        for reason, item in _lines(proof):
            if item == proof.problem.goal or _is_worth_showing(item):
                reasons.setdefault(item.map(_nameless), reason)
        lines = [(reason, item) for item, reason in reasons.items()]
    if len(lines) > _MOST_LINES:
        skipped = len(lines) - 7
        lines = [*lines[:4], (f"after {skipped} more steps", lines[-3][1]), *lines[-2:]]
    return Explanation(lines, _used(proof))


def _is_worth_showing(item: Fact) -> bool:
    is_trivial = any(t.op == "det" and t.args[0].op == "identity" for t in g.walk(*item.args))
    return not is_trivial and sum(length(_nameless(arg)) for arg in item.args) <= _LONGEST_LINE


def _pruned(proof: Proof) -> Proof:
    """Without the steps that the search took and the proof does not need."""
    with suppress(OutOfTime), time_limit(_SECONDS):
        for i in reversed(range(len(proof.steps) - 1 if len(proof.steps) < 25 else 0)):
            with suppress(Rejected):
                fewer = Proof(proof.problem, proof.steps[:i] + proof.steps[i + 1 :])
                check(fewer)
                proof = fewer
    return proof


def _used(proof: Proof) -> list[Fact]:
    """The hypotheses without which the kernel no longer accepts the proof."""
    kept = list(proof.problem.hypotheses)
    with suppress(OutOfTime), time_limit(_SECONDS):
        for item in reversed(proof.problem.hypotheses if len(kept) < 17 else ()):
            fewer = [other for other in kept if other != item]
            with suppress(Rejected):
                check(Proof(proof.problem._replace(hypotheses=tuple(fewer)), proof.steps))
                kept = fewer
    return kept


def _lines(proof: Proof) -> list[Line]:
    problem, lines = proof.problem, []
    checker = Checker(problem)
    for step in proof.steps:
        if step.branches and step.rule not in ("lemma", "try"):
            return _split_lines(proof, step)
        if step.rule == "lemma" and len(proof.steps) == 1:
            return _general_lines(checker, step)
        if step.rule == "algebra" and step.fact == problem.goal:
            lines += _algebra_lines(checker, step)
            continue
        if step.rule == "rewrite":
            kind = {"leq": "psd", "less": "spd"}.get(step.fact.kind, step.fact.kind)
            form = shortened(_nameless(step.terms[0]), checker.known.structure, keep_form=True)
            lines.append(("expand both sides", fact("equal", step.fact.subject, form)))
            lines.append(("each term is a square" if kind == "psd" else "by its form", step.fact))
        elif step.rule in _IMPOSSIBLE:
            kind = "spd" if step.rule == "indefinite" else "full_column_rank"
            kind = "invertible" if kind != "spd" and step.terms[0].is_square else kind
            lines.append((_IMPOSSIBLE[step.rule], fact(kind, step.terms[0])))
        elif step.rule in _REASONS:
            lines.append((_REASONS[step.rule], step.fact))
        if step.fact != FALSE:
            checker.apply(step)
    return lines


def _general_lines(checker: Checker, step: Step) -> list[Line]:
    """The lines of a lemma that is the whole proof, with the names that it hid put back."""
    names = {new: old for old, new in stand_ins(step).items() if new.op in ("variable", "let")}
    lines = _lines(Proof(checker.lemma(step), step.branches[0]))
    return [(reason, item.map(lambda x: g.substitute(x, names))) for reason, item in lines]


def _nameless(root: g.Term) -> g.Term:
    return g.rewrite(root, lambda t: t.args[0] if t.op == "let" and not t.data else t)


def _split_lines(proof: Proof, step: Step) -> list[Line]:
    if step.rule == "chain":
        return [
            *(("proved on its own", link) for link in step.using),
            ("by transitivity", step.fact),
        ]
    lines: list[Line] = []
    for i, (problem, steps) in enumerate(zip(branches(proof.problem, step), step.branches)):
        if step.rule == "substitute":
            lines.append(("substitute", fact("equal", *step.terms)))
        elif step.rule == "cases":
            lines.append(("in the case that", problem.hypotheses[-1]))
        elif step.rule == "induction":
            lines.append(
                ("assume, for the induction", proof.problem.goal)
                if i
                else ("start the induction at", fact("equal", step.terms[0], g.number(1)))
            )
        else:
            return [("entry by entry", step.fact)]
        lines += _lines(Proof(problem, steps))
    return lines


def _algebra_lines(checker: Checker, step: Step) -> list[Line]:
    known, goal = checker.known, step.fact
    plain = goal.map(known.plain)
    lines = [
        (
            _WORKED_OUT[term.op],
            fact("equal", term, shortened(known.tidy(known.plain(term)), known.structure)),
        )
        for term in g.walk(
            *goal.args, skip={t.args[0] for t in g.walk(*goal.args) if t.op in g.BINDERS}
        )
        if term.op in g.BINDERS
    ]
    if goal.kind != "equal":
        return [*lines, ("by its form and the hypotheses", goal)]
    algebra = known.algebra
    residual, given = algebra.value(plain.subject), set(algebra.rules)
    checker.apply(step)
    derived = []
    for _ in range(200):  # the rules that were not there at first, and that the reduction uses
        uses = [
            (w, lead) for w in sorted(residual, key=rank) for lead in algebra.rules if lead in w
        ]
        if not uses:
            break
        word, lead = uses[0]
        left, _, right = word.partition(lead)
        change = framed(left, minus(algebra.rules[lead], {lead: UNITY}), right)
        residual = total([residual, {w: c * residual[word] for w, c in change.items()}])
        derived += [lead] * (lead not in given and lead not in derived)
    has_equations = any(item.kind in ("equal", "orthogonal") for item in checker.problem.hypotheses)
    for lead in derived[:3]:
        sides = [
            algebra.term(p, algebra.shape(lead))
            for p in ({lead: UNITY}, algebra.reduce({lead: UNITY}))
        ]
        reason = "combine the hypotheses" if has_equations else "expand a product in two ways"
        lines.append(
            (reason, fact("equal", *(shortened(x, known.structure, keep_form=True) for x in sides)))
        )
    reason = "expand and substitute" if derived else "expand and cancel"
    if known.used_density:
        reason += " where the inverses exist, and extend by continuity"
    return [*lines, (reason, goal)]
