"""A document as a list of relations, each parsed and with the words that surround it."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from .declarations import sizes_of, space_of
from .dialect import dialect_of
from .document import Document, Formula
from .grammar import parse
from .layout import Chain, Layout, Side
from .prose import Cues, Description, Prose, cues
from .syntax import Name, Node
from .tokens import NotUnderstood
from .wording import Quote, one_line, quoter, transpose_mark


@dataclass(eq=False)
class Member:
    """One expression of a chain. `node` is None if it was not understood."""

    side: Side
    node: Node | None
    error: str
    quote: Quote

    @cached_property
    def text(self) -> str:
        tokens = [token for token in self.side.tokens if token.end]
        span = min((t.start for t in tokens), default=0), max((t.end for t in tokens), default=0)
        return one_line(self.side.formula.source.text[slice(*span)])


@dataclass(eq=False)
class Relation:
    """The sign before `members[index]`."""

    members: list[Member]
    index: int
    formula: int
    companions: list[Node]
    previous: "Relation | None"

    @property
    def left(self) -> Member:
        return self.members[self.index - 1]

    @property
    def right(self) -> Member:
        return self.members[self.index]

    @property
    def sign(self) -> str:
        return self.right.side.sign.text if self.right.side.sign else ""

    @property
    def offset(self) -> int:
        return self.right.side.sign.start if self.right.side.sign else 0

    @property
    def text(self) -> str:
        return f"{self.left.text} {self.sign} {self.right.text}"


class Text:
    """Everything that can be read without knowing what any name means."""

    def __init__(self, document: Document, known: set[Name] | None = None) -> None:
        self.document, self.formulas = document, document.formulas
        self.prose = Prose(document.prose, self.formulas)
        layout = Layout()
        for formula in self.formulas:
            layout.add(formula)
        self.chains = [layout.chains[formula] for formula in self.formulas]
        chains = [chain for started in self.chains for chain in started]
        sides = [side for chain in chains for side in chain.sides]
        self.dialect = dialect_of((side.tokens for side in sides), self.prose.text)
        self.dialect.known = known
        # A first reading finds the functions and the sizes, on which the second depends.
        for side in sides:
            with suppress(NotUnderstood):
                is_space = side.sign and side.sign.text == "\\in"
                (space_of if is_space else parse)(side.tokens, self.dialect)
        self.members = {chain: [self._member(side) for side in chain.sides] for chain in chains}
        numbers = {formula: index for index, formula in enumerate(self.formulas)}
        self.relations: list[list[Relation]] = [[] for _ in self.formulas]
        for chain, members in self.members.items():
            relation = None
            for index, member in list(enumerate(members))[1:]:
                number = numbers[member.side.formula]
                companions = self._companions(chain) if index == 1 else []
                relation = Relation(members, index, number, companions, relation)
                self.relations[number].append(relation)
        self.descriptions: dict[int, list[Description]] = defaultdict(list)
        for description in self.prose.descriptions():
            self.descriptions[description.subjects[0]].append(description)
        self._marks: dict[int, str] = {}

    def _member(self, side: Side) -> Member:
        quote = quoter(side.formula.source, self.document.macros, self.dialect)
        error = side.error or ("" if side.tokens else "a sign with nothing on one side")
        if side.formula.order == "skip" and side.sign:
            error = "a comment says to skip it"
        try:
            return Member(side, None if error else parse(side.tokens, self.dialect), error, quote)
        except NotUnderstood as refusal:
            return Member(side, None, f"not understood: {refusal}", quote)

    def _companions(self, chain: Chain) -> list[Node]:
        found = []
        for tokens in chain.companions:
            with suppress(NotUnderstood):
                found.append(parse(tokens, self.dialect))
        return found

    def subjects(self, index: int) -> list[Node]:
        """What words next to a formula are about."""
        heads = [self.members[chain][0].node for chain in self.chains[index]]
        return [head for head in heads if head and head.op != "number"]

    def shape(self, index: int) -> tuple[Node, ...] | None:
        """The sizes in a formula such as m × n."""
        with suppress(NotUnderstood, IndexError):
            return sizes_of(self.chains[index][0].sides[0].tokens, self.dialect)
        return None

    def cues(self, relation: Relation) -> Cues:
        index = relation.formula
        remarks = [other.right.side.remark for other in self.relations[index][:50]]
        own = relation.right.side.remark.lower() + " \\exists" * ("\\exists" in "".join(remarks))
        found = cues(f"{self.prose.before(index)} {own}", self.prose.after(index))
        is_premise = any("\\implies" in remark for remark in remarks) and "\\implies" not in own
        is_reason = "since" in own or "because" in own
        return found._replace(is_assumed=found.is_assumed or is_premise or is_reason)

    def transpose_mark(self, formula: Formula) -> str:
        key = id(formula.source)
        if key not in self._marks:
            self._marks[key] = transpose_mark(formula.source, self.dialect)
        return self._marks[key]
