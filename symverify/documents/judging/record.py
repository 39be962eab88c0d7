"""What has been found in a document so far."""

from ...errors import ShapeError, time_limit
from ..findings import Finding
from ..meaning.build import Statement
from ..meaning.context import Context
from ..meaning.definitions import Definition
from ..meaning.relations import Relation, Text
from .claims import Claim, Outcome, Role
from .judge import Judge
from .misfits import misfit


class Record:
    def __init__(self, text: Text, context: Context, timeout: float) -> None:
        self.text, self.context, self.timeout = text, context, timeout
        self.findings: dict[Relation, Finding] = {}  # a later line may change an earlier one's
        self.origins: dict[Definition, Relation] = {}  # of those written as name = body
        self.victims: dict[Relation, list[Relation]] = {}  # alarms that each of those may explain

    def claim(self, relation: Relation, statement: Statement, role: Role) -> Claim:
        left, right = relation.left.side, relation.right.side
        is_loose = left.is_loose or right.is_loose or bool(relation.companions)
        cues, is_insisted = self.text.cues(relation), right.formula.order == "claim"
        return Claim(
            statement, role, cues, relation.is_display, is_loose, is_insisted, self.text.variants
        )

    def judge(self, claim: Claim, share: float = 1) -> Judge:
        return Judge(claim, self.context, share * self.timeout)

    def judged(self, claim: Claim) -> Outcome:
        try:
            return self.judge(claim).run()
        except ShapeError as error:
            with time_limit(self.timeout):
                return misfit(claim, self.context, error, self.timeout / 2)
