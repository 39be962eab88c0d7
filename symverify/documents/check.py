"""Goes through a document in order, and says what each relation is: a definition, a claim, or neither."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..errors import OutOfTime, time_limit
from .build import INVERSE_WEIGHT, Statement
from .chains import Steps
from .context import Context, Definition, Place, is_model, is_plain, isolated
from .declarations import note_covariances, note_rank, note_words, sign_of, space_of
from .findings import DEFINITION, SKIPPED, Finding, Progress, UnreadableDocument
from .kinds import Usage
from .layout import ORDERS
from .prose import Description
from .relations import Relation, Text
from .settings import Setter
from .sources import read_document
from .syntax import Node, atoms, node, walk
from .tokens import NotUnderstood

_NOT_CLAIMS = {
    "\\sim": "a distribution", "\\propto": "a proportionality", "\\neq": "a statement of difference",
    "\\to": "a limit or a substitution", "\\gets": "an assignment", "\\approx": "an approximation",
}  # fmt: skip
_DECOMPOSITIONS = r"\bsvd\b|singular value|eigen|\bqr\b|orthonormal|orthogonal|unitary|正交"


def check_document(
    path: Path | str,
    root: Path | str | None = None,
    timeout: float = 10,
    progress: Progress | None = None,
) -> Iterator[Finding]:
    """One finding for each relation in a document, in the order of the text.

    `\\input` stays inside `root`, which is the file's own folder unless given. `timeout` is in
    seconds for each relation. Raises UnreadableDocument at once if the file cannot be read.
    """
    path = Path(path)
    document = read_document(path, Path(root) if root else path.parent)
    try:
        text = Text(document)
    except UnreadableDocument as error:
        raise UnreadableDocument(f"{path}: {error}") from error
    return _Checker(text, timeout).findings(progress)


class _Checker:
    def __init__(self, text: Text, timeout: float) -> None:
        self.text = text
        nodes = [m.node for members in text.members.values() for m in members if m.node]
        self.context = context = Context(Usage(nodes))
        context.has_decompositions = bool(re.search(_DECOMPOSITIONS, text.prose.text))
        self.steps = Steps(text, context, timeout)
        self.setter = Setter(self.steps)
        self.ahead: dict[Relation, Definition] = {}
        for relation in (relation for group in text.relations for relation in group):
            left, right = relation.left.node, relation.right.node
            if relation.index == 1 and relation.sign in ("=", ":=") and left and right:
                found = isolated(left, right) or isolated(right, left)
                if found and not is_plain(found[1]):
                    ahead = Definition(
                        *found, self._place(relation.formula, relation), relation.text
                    )
                    self.ahead[relation] = ahead
                    context.later[ahead.head].append(ahead)

    def _place(self, index: int, relation: Relation | None = None) -> Place:
        formula = self.text.formulas[index]
        offset = relation.offset if relation else formula.tokens[0].start if formula.tokens else 0
        return Place(formula.source.line(offset), index, self.text.prose.section(index))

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
            for finding in filter(None, map(self.steps.findings.get, relations)):
                # A comment is reported only if it has no effect.
                if formula.order != "assume" or finding.verdict != DEFINITION:
                    yield finding

    def _formula(self, index: int) -> None:
        text, context, steps = self.text, self.context, self.steps
        order = text.formulas[index].order
        context.place = self._place(index)
        if order == "forget":
            for atom in atoms(*text.subjects(index)):
                context.forget(atom)
            return
        for relation in text.relations[index]:
            context.place = self._place(index, relation)
            if relation in self.ahead:
                context.later[self.ahead[relation].head].remove(self.ahead[relation])
            try:
                with time_limit(3 * steps.timeout + 1):
                    steps.findings[relation] = self._relation(relation, order == "assume")
                    steps.revise(relation)
            except OutOfTime:
                late = steps.finding(relation, "unknown", "the time limit ran out")
                steps.findings.setdefault(relation, late)
            except UnreadableDocument:
                raise
            except (ValueError, ArithmeticError, RecursionError) as error:
                why = f"it could not be checked: {error}"
                steps.findings[relation] = steps.finding(relation, SKIPPED, why)
            members = (relation.left.node, relation.right.node)
            context.seen.update(atoms(*filter(None, members)))
        for description in text.descriptions.get(index, ()):
            self._describe(description, order == "assume")

    def _describe(self, description: Description, is_pinned: bool) -> None:
        text, context = self.text, self.context
        subjects = [subject for i in description.subjects for subject in text.subjects(i)]
        for index in description.sizes:
            if shape := text.shape(index):
                is_matrix = not {"vector", "scalar"} & set(description.properties)
                for subject in subjects * (is_matrix == (len(shape) == 2)):
                    if subject.is_atom:
                        context.declare(subject, shape, is_pinned)
        denied = [f"not {quality}" for quality in description.denied]
        note_words(subjects, description.properties + denied, context)
        if description.factor_of is not None:
            for factor, whole in zip(subjects, text.subjects(description.factor_of)):
                product = node("mul", factor, node("transpose", factor))
                words = "the Cholesky factorisation"
                context.constrain(Statement("equal", (product, whole)), words)

    def _relation(self, relation: Relation, is_comment: bool) -> Finding:
        context, steps, sign = self.context, self.steps, relation.sign
        left, right = relation.left.node, relation.right.node
        subjects = [*relation.companions, *[left] * bool(left)] if left else []
        if sign == "\\in" and not relation.right.side.error:
            return self._membership(relation, subjects, is_comment)
        has_gaussian = [note_covariances(side, context) for side in (left, right) if side]
        if sign in ("=", ":="):
            if left and right and (note_rank(left, right, context) or self._is_norm(left, right)):
                return steps.finding(relation, DEFINITION, "taken as given")
            return self.setter.equation(relation, is_comment)
        steps.restart(relation)
        if left and right and (signed := sign_of(left, sign, right)):
            subject, quality = signed
            is_vector = subject in context.everywhere.columns and not subject.name.is_capital
            is_vector &= subject not in context.everywhere.scalars
            definition = context.lookup(subject) if subject.is_atom else None
            is_derived = definition and not is_model(definition) and not definition.is_special
            if is_comment or (subject.is_atom and not is_derived and not is_vector):
                for subject in [*relation.companions, signed[0]]:
                    context.state(subject, quality, relation.text)
                return steps.finding(relation, DEFINITION, "taken as a hypothesis")
        if sign in ORDERS or (sign == "\\approx" and steps.is_decimal(relation)):
            return steps.comparison(relation, is_comment)
        if sign in ("\\to", "\\gets") and left:
            context.changed.update(dict.fromkeys(atoms(left), relation.formula))
        if sign == "\\sim" and any(has_gaussian):
            return steps.finding(relation, DEFINITION, "a Gaussian, whose covariance is definite")
        if sign in ("\\approx", "\\gets") and left and left.is_atom:
            context.obscure.add(left)
        return steps.finding(relation, SKIPPED, relation.right.side.error or _NOT_CLAIMS[sign])

    def _is_norm(self, left: Node, right: Node) -> bool:
        """Whether the equation introduces the weighted norm, which then has that meaning."""
        norms = [p for p in walk(left) if p.op in ("norm", "inner") and len(p.args) > 1]
        norms = [p for p in norms if len(p.args) == 2 + (p.op == "inner")]
        if len(norms) != 1 or not all(arg.is_atom for arg in norms[0].args):
            return False
        if set(atoms(left)) != set(atoms(norms[0])) or norms[0].args[-1] not in atoms(right):
            return False
        inverses = [p for p in walk(right) if p.op == "power" and p.args[0] == norms[0].args[-1]]
        is_inverse = any(self._is_negative(p.args[1]) for p in inverses)
        self.context.conventions = frozenset([INVERSE_WEIGHT] * is_inverse)
        return True

    def _is_negative(self, exponent: Node) -> bool:
        return any(p.op == "neg" or (p.op == "number" and p.data[0] < 0) for p in walk(exponent))

    def _membership(self, relation: Relation, subjects: list[Node], is_comment: bool) -> Finding:
        steps = self.steps
        steps.restart(relation)
        head = relation.members[0].node
        if relation.index > 1:  # A = B C ∈ ℝⁿ
            subjects = [head] if head and head.is_atom and relation.members[1].side.sign else []
        try:
            shape, quality = space_of(relation.right.side.tokens, self.text.dialect)
        except NotUnderstood as refusal:
            self.context.obscure.update(atoms(*subjects))
            return steps.finding(relation, SKIPPED, f"not understood: {refusal}")
        subjects = [subject for subject in subjects if subject.is_atom]
        for subject in subjects:
            self.context.declare(subject, shape, is_comment)
            if quality:
                self.context.state(subject, quality, relation.text)
        if not subjects:
            return steps.finding(relation, SKIPPED, "the shape of an expression")
        return steps.finding(relation, DEFINITION, "declares a shape")
