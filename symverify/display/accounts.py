"""What is said of a result, a proof, a claim and a finding in a document."""

from enum import IntEnum
from typing import TYPE_CHECKING

from ..derivations import Derivation, parts
from ..kernel.proof import Proof
from ..prove.explain import explain
from ..result import Result, Verdict
from ..terms.facts import RELATIONS, Problem
from ..terms.names import plain
from ..terms.printing import relation
from . import formulas
from .formulas import Known, of_latex, of_sympy, of_term, spaced
from .layout import Account, Math, Row, Span, listed

if TYPE_CHECKING:
    from ..claims import Claim
    from ..documents import Finding

_MOST_SUGGESTIONS = 3
_MOST_DEFINITIONS = 8
_SHORT_SIDE = 24  # characters


class Detail(IntEnum):
    EVIDENCE = 0  # only what qualifies the verdict: its conditions or its counterexample
    STATEMENT = 1  # also the statement as it was received, its hypotheses and its repairs
    PROOF = 2


def of_result(
    result: Result, detail: Detail = Detail.STATEMENT, known: Known | None = None
) -> Account:
    account = Account(str(result.verdict))
    if detail >= Detail.STATEMENT:
        _add_statement(account, result, known)
    if isinstance(result, Derivation) and result.verdict is not Verdict.PROVED:
        account.add("fails at", [_failed_step(result)])
    if result.verdict is Verdict.PROVED:
        conditions = dict.fromkeys(of_sympy(item, result.assume) for item in result.conditions)
        account.add("provided", listed(conditions))
    if result.reason and result.verdict not in (Verdict.PROVED, Verdict.REFUTED):
        account.add("reason", [Row([result.reason])])
    if result.verdict is Verdict.REFUTED:
        _add_counterexample(account, result)
    if result.verdict is Verdict.REFUTED and detail >= Detail.STATEMENT:
        repairs = result.suggestions[:_MOST_SUGGESTIONS]
        account.add("did you mean", (Row([of_sympy(item, result.assume)]) for item in repairs))
        missing = (of_sympy(item, result.assume) for item in result.missing)
        account.add("true if", listed(missing, ", or "))
    if detail >= Detail.PROOF and result.proof and result.verdict is Verdict.PROVED:
        account.add("proof", _proof_rows(result.proof))
    return account


def _add_statement(account: Account, result: Result, known: Known | None) -> None:
    problems = [part.problem for part in parts(result) if part.problem]
    terms = formulas.introduce([term for item in problems for term in item.terms], known)
    # After those that were given come the hypotheses that symbols declare, such as γ > 0.
    hypotheses = [of_sympy(item, result.assume) for item in result.assume] + [
        of_term(fact)
        for problem in problems
        for fact in problem.hypotheses
        if fact.kind not in RELATIONS and not fact.args[0].shape
    ]
    account.add("for", listed(formulas.shapes(terms)))
    account.add("assuming", listed(dict.fromkeys(hypotheses)))
    account.add("with", (Row([item]) for item in formulas.definitions(terms, _MOST_DEFINITIONS)))
    if isinstance(result, Derivation):
        account.add("claim", _steps(result))
    else:
        account.add("claim", [Row([statement_of(result)])])


def statement_of(result: Result) -> Math:
    result = result.ends if isinstance(result, Derivation) else result
    return of_term(result.problem.goal) if result.problem else of_sympy(result.statement)


def _steps(derivation: Derivation) -> list[Row]:
    """A row for each step. A short start shares the first row, and the rest line up after it."""
    goals = [step.problem.goal for step in derivation.steps if step.problem]
    notes = list(map(_note, derivation.steps, derivation.statement.reasons))
    if len(goals) < len(notes):  # some step could not be read
        return [Row([statement_of(step)], *note) for step, note in zip(derivation.steps, notes)]
    start = of_term(goals[0].args[0])
    links = [spaced(Math(*relation(goal)), of_term(goal.args[1])) for goal in goals]
    whole = spaced(start, *links)
    if len(whole.text) <= 2 * _SHORT_SIDE and not any(words for words, _ in notes):
        return [Row([whole])]
    rows = [Row([Math(link.text, f"{{}} {link.latex}")], *note) for link, note in zip(links, notes)]
    if len(start.text) > _SHORT_SIDE:
        return [Row([start]), *rows]
    first = Row([spaced(start, links[0])], *notes[0])
    return [first, *(row._replace(indent=start) for row in rows[1:])]


def _note(step: Result, reason: str) -> tuple[str, bool]:
    """What stands beside a step, and whether the step is faulty."""
    if step.verdict is Verdict.PROVED:
        return reason, False
    return f"{reason}; {step.verdict}" if reason else str(step.verdict), True


def _failed_step(derivation: Derivation) -> Row:
    if derivation.decisive in derivation.steps:
        place = f"step {derivation.steps.index(derivation.decisive) + 1}"
    else:
        place = "the two ends, which must agree even where a form between them is undefined"
    return Row([f"{place}: ", statement_of(derivation.decisive)])


def _add_counterexample(account: Account, result: Result) -> None:
    values = (result.counterexample or {}).items()
    account.add("counterexample", listed(formulas.assignment(*item) for item in values))
    labels = ["left side", "right side"] if len(result.values) == 2 else ["value"]
    for label, value in zip(labels, result.values):
        account.add(label, [Row([formulas.of_value(value)])])
    if result.reason and not result.values:
        account.add("reason", [Row([result.reason])])


def _proof_rows(proof: Proof) -> list[Row]:
    explanation = explain(proof)
    rows = [Row([of_term(fact)], reason) for reason, fact in explanation.lines]
    for used in listed(map(of_term, explanation.hypotheses)):
        rows.append(Row(["Hypotheses used: ", *used.spans]))
    return rows


def of_proof(proof: Proof) -> Account:
    account = Account("proof")
    account.add("claim", [Row([of_term(proof.problem.goal)])])
    account.add("steps", _proof_rows(proof))
    return account


def of_problem(status: str, problem: Problem) -> Account:
    """A statement that comes without a script, so with every definition."""
    account, terms = Account(status), formulas.introduce(list(problem.terms), None)
    if any(term.op == "enclosed" for term in terms):
        account.remark = "given its numerical bounds"
    account.add("for", listed(formulas.shapes(terms)))
    account.add("assuming", listed(map(of_term, problem.hypotheses)))
    account.add("with", (Row([item]) for item in formulas.definitions(terms, len(terms))))
    account.add("claim", [Row([of_term(problem.goal)])])
    return account


def of_claim(
    claim: "Claim", detail: Detail = Detail.STATEMENT, known: Known | None = None
) -> Account:
    is_excused = claim.is_citation and claim.passed
    account = Account("")
    if claim.result and not is_excused:
        account = of_result(claim.result, detail, known)
    elif detail >= Detail.STATEMENT and claim.result:
        _add_statement(account, claim.result, known)
    elif detail >= Detail.STATEMENT:
        account.add("assuming", listed(map(of_sympy, claim.assume)))
        account.add("claim", [Row([of_latex(claim.statement)])])
    account.status, account.title = claim.status, title_of(claim)
    if detail >= Detail.STATEMENT:
        account.add("uses", (Row([title_of(used)]) for used in claim.uses))
    account.add("rests on", listed(claim.citations, "; "))
    for used in claim.unmet:
        account.add("reason", [Row(["it uses “", title_of(used), f"”, which is {used.verdict}"])])
    return account


def title_of(claim: "Claim") -> Span:
    return claim.title or claim.name or of_sympy(claim.statement, claim.assume)


def of_finding(finding: "Finding", detail: Detail = Detail.STATEMENT) -> Account:
    """In the author's own notation, as far as the reader kept it."""
    account = Account(finding.verdict)
    if detail < Detail.STATEMENT:
        account.title = plain(finding.reading, 60)  # a line may hold several relations
    if detail >= Detail.STATEMENT and finding.source:
        account.add("source", [Row([Math(finding.source.strip())])])
    if detail >= Detail.STATEMENT and finding.reading:
        account.add("read as", [Row([of_latex(finding.reading)])])
    account.add("assuming", (Row(formulas.of_phrase(item)) for item in finding.assumptions))
    if finding.reason and (detail >= Detail.STATEMENT or finding.verdict != Verdict.PROVED):
        account.add("reason", [Row(formulas.of_phrase(finding.reason))])
    result = finding.result
    if result and finding.verdict == Verdict.REFUTED:
        _add_counterexample(account, result)
    account.add("did you mean", (Row([of_latex(item)]) for item in finding.suggestions))
    if detail >= Detail.PROOF and result and result.proof:
        account.add("proof", _proof_rows(result.proof))
    return account
