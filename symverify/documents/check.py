"""Goes through a document in order, and says of each relation what it is and whether it holds."""

from collections.abc import Iterator
from pathlib import Path

from ..errors import OutOfTime, time_limit
from ..result import Verdict
from .findings import DEFINITION, SKIPPED, Finding, Progress
from .formats.tokens import NotUnderstood
from .judging import numbers, orders
from .judging.chains import Steps
from .judging.constants import up_to_a_constant
from .judging.record import Record
from .judging.reports import reported
from .judging.settings import Setter
from .meaning import declarations
from .meaning.build import INVERSE_WEIGHT, equation
from .meaning.context import Context
from .meaning.definitions import Definition, is_plain, isolated
from .meaning.descriptions import Description
from .meaning.kinds import Usage
from .meaning.relations import Relation, Text
from .notation.layout import ORDERS
from .notation.syntax import atoms, node
from .sources import read_document

_NOT_CLAIMS = {
    "\\sim": "a distribution",
    "\\propto": "a proportionality",
    "\\neq": "a statement of difference",
    "\\to": "a limit or a substitution",
    "\\gets": "an assignment",
    "\\approx": "an approximation",
}


def check_document(
    path: Path | str,
    root: Path | str | None = None,
    timeout: float = 10,
    progress: Progress | None = None,
) -> Iterator[Finding]:
    """One finding for each relation in a document, in the order of the text.

    `\\input` stays inside `root`, which is the file's own folder unless given. `timeout` is in
    seconds for each comparison. Raises UnreadableDocument at once if the file cannot be read.
    """
    path = Path(path)
    text = Text(read_document(path, Path(root) if root else path.parent))
    return _Checker(text, timeout).findings(progress)


class _Checker:
    def __init__(self, text: Text, timeout: float) -> None:
        self.text, self.context = text, Context(Usage(text.expressions()))
        self.record = Record(text, self.context, timeout)
        self.steps = Steps(self.record)
        self.setter = Setter(self.steps)
        self.ahead: dict[Relation, Definition] = {}
        for relations in text.relations:
            for relation in relations:
                self._read_ahead(relation)

    def _read_ahead(self, relation: Relation) -> None:
        """A name may be used before it is set."""
        left, right = relation.left.node, relation.right.node
        if relation.index == 1 and relation.sign in ("=", ":=") and left and right:
            found = isolated(left, right) or isolated(right, left)
            if found and not is_plain(found[1]):
                place = self.text.place(relation.formula, relation.offset)
                self.ahead[relation] = Definition(*found, place, relation.text)
                self.context.later[found[0]].append(self.ahead[relation])

    def findings(self, progress: Progress | None) -> Iterator[Finding]:
        """They come at the end, because a later line may show that an earlier one is wrong."""
        text, index = self.text, 0
        while index < len(text.formulas):
            # What follows "where" is read before the display that it explains.
            clause = text.prose.explanations(index)
            for each in (*clause, index):
                self._formula(each)
            index = clause.stop
            if progress:
                progress(index, len(text.formulas))
        yield from text.document.refusals
        for formula, relations in zip(text.formulas, text.relations):
            for finding in filter(None, map(self.record.findings.get, relations)):
                # A comment is reported only if it has no effect.
                if formula.order != "assume" or finding.verdict != DEFINITION:
                    yield finding

    def _formula(self, index: int) -> None:
        text, context, order = self.text, self.context, self.text.formulas[index].order
        context.place = text.place(index)
        if order == "forget":
            for atom in atoms(*text.subjects(index)):
                context.forget(atom)
            return
        for relation in text.relations[index]:
            context.place = text.place(index, relation.offset)
            if ahead := self.ahead.get(relation):
                context.later[ahead.head].remove(ahead)
            self._check(relation, is_comment=order == "assume")
            context.seen.update(atoms(*filter(None, (relation.left.node, relation.right.node))))
        for subject, qualities in text.annotations(index):
            declarations.note_words([subject], qualities, context)
        for description in text.descriptions.get(index, ()):
            self._describe(description, is_comment=order == "assume")

    def _describe(self, description: Description, is_comment: bool) -> None:
        text, context = self.text, self.context
        subjects = [subject for index in description.subjects for subject in text.subjects(index)]
        length = 1 if {"vector", "scalar"} & set(description.properties) else 2
        for shape in filter(None, map(text.shape, description.sizes)):
            for subject in subjects:
                if subject.is_atom and len(shape) == length:
                    context.declare(subject, shape, is_comment)
        denied = [f"not {quality}" for quality in description.denied]
        declarations.note_words(subjects, description.properties + denied, context)
        if description.factor_of is not None:
            for factor, whole in zip(subjects, text.subjects(description.factor_of)):
                product = node("mul", factor, node("transpose", factor))
                context.constrain(equation(product, whole), "the Cholesky factorisation")

    def _check(self, relation: Relation, is_comment: bool) -> None:
        findings = self.record.findings
        try:
            with time_limit(3 * self.record.timeout + 1):
                findings[relation] = self._finding(relation, is_comment)
                self.steps.review(relation)
        except OutOfTime:
            findings.setdefault(
                relation, relation.finding(Verdict.UNKNOWN, "the time limit ran out")
            )
        except Exception as error:  # one bad equation does not stop the rest
            why = f"it could not be checked: {type(error).__name__}: {error}"
            findings[relation] = relation.finding(SKIPPED, why)

    def _finding(self, relation: Relation, is_comment: bool) -> Finding:
        context, sign = self.context, relation.sign
        left, right = relation.left.node, relation.right.node
        if sign == "\\in" and not relation.right.side.error:
            return self._membership(relation, is_comment)
        has_gaussian = [
            declarations.note_covariances(side, context) for side in (left, right) if side
        ]
        if sign in ("=", ":="):
            return self._given(relation) or self.setter.equation(relation, is_comment)
        if left and right and (finding := self._compared(relation, is_comment)):
            return finding
        if sign in ("\\to", "\\gets") and left:
            context.changed.update(dict.fromkeys(atoms(left), relation.formula))
        if sign in ("\\approx", "\\gets") and left and left.is_atom:
            context.obscure.add(left)
        if sign == "\\sim" and any(has_gaussian):
            return relation.finding(DEFINITION, "a Gaussian, whose covariance is definite")
        why = relation.right.side.error or _NOT_CLAIMS.get(sign)
        return relation.finding(SKIPPED, why or relation.left.error or relation.right.error)

    def _given(self, relation: Relation) -> Finding | None:
        """For an equation that states a rank, or says what a weighted norm means."""
        left, right = relation.left.node, relation.right.node
        if not left or not right:
            return None
        if (is_inverted := declarations.weight_is_inverted(left, right)) is not None:
            self.context.conventions = frozenset([INVERSE_WEIGHT] if is_inverted else [])
        elif not declarations.note_rank(left, right, self.context):
            return None
        return relation.finding(DEFINITION, "taken as given")

    def _compared(self, relation: Relation, is_comment: bool) -> Finding | None:
        record, left, right = self.record, relation.left.expression, relation.right.expression
        if finding := orders.as_hypothesis(record, relation, is_comment):
            return finding
        if relation.sign in ORDERS:
            return orders.inequality(record, relation, is_comment)
        if relation.sign == "\\propto":
            return reported(record, relation, up_to_a_constant(record, relation, left, right))
        if relation.sign == "\\approx" and numbers.is_decimal(right):
            outcome = numbers.rounded(record, relation, left) or numbers.APPROXIMATION
            return reported(record, relation, outcome)
        return None

    def _membership(self, relation: Relation, is_comment: bool) -> Finding:
        head = relation.members[0].node  # also in A = B C ∈ ℝⁿ
        subjects = [*relation.companions, head] if head else []
        try:
            shape, quality = declarations.space_of(relation.right.side.tokens, self.text.dialect)
        except NotUnderstood as refusal:
            self.context.obscure.update(atoms(*subjects))
            return relation.finding(SKIPPED, f"not understood: {refusal}")
        names = [subject for subject in subjects if subject.is_atom]
        for name in names:
            self.context.declare(name, shape, is_comment)
            if quality:
                self.context.state(name, quality, relation.text)
        if not names:
            return relation.finding(SKIPPED, "the shape of an expression")
        return relation.finding(DEFINITION, "declares a shape")
