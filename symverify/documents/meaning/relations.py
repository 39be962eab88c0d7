"""A document as a list of relations, each parsed and with the words that surround it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from ..findings import Finding
from ..formats.document import Document, Source
from ..formats.tokens import NotUnderstood
from ..notation.dialect import dialect_of
from ..notation.grammar import parse
from ..notation.layout import Chain, Layout, Side
from ..notation.quoting import Scribe, Variant, one_line, span_of
from ..notation.syntax import Name, Node
from .cues import Cues, cues
from .declarations import sizes_of, space_of
from .definitions import Place
from .descriptions import Description, described, descriptions
from .prose import Prose


@dataclass(eq=False)
class Member:
    """One expression of a chain. `node` is None if it was not understood."""

    side: Side
    node: Node | None
    error: str
    scribe: Scribe

    @property
    def expression(self) -> Node:
        """Of a member that was understood."""
        assert self.node
        return self.node

    @property
    def line(self) -> int:
        side = self.side
        return side.formula.source.line(side.sign.start if side.sign else self.expression.span[0])

    @cached_property
    def text(self) -> str:
        return one_line(self.side.formula.source.text[slice(*span_of(self.side.tokens))])


@dataclass(eq=False)
class Relation:
    """The sign before `members[index]`."""

    members: list[Member]
    index: int
    formula: int
    companions: list[Node]  # A and B in "A, B, C > 0"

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
    def source(self) -> Source:
        return self.right.side.formula.source

    @property
    def line(self) -> int:
        return self.source.line(self.offset)

    @property
    def is_display(self) -> bool:
        return self.right.side.formula.is_display

    def finding(self, verdict: str, reason: str = "") -> Finding:
        return self.source.finding(self.offset, str(verdict), reason)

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
        self._scribes: dict[Source, Scribe] = {}
        self.members = {chain: [self._member(side) for side in chain.sides] for chain in chains}
        self._writers = {id(m.node): m for members in self.members.values() for m in members}
        numbers = {formula: index for index, formula in enumerate(self.formulas)}
        self.relations: list[list[Relation]] = [[] for _ in self.formulas]
        for chain, members in self.members.items():
            for index, member in list(enumerate(members))[1:]:
                number = numbers[member.side.formula]
                companions = self._companions(chain) if index == 1 else []
                self.relations[number].append(Relation(members, index, number, companions))
        self.descriptions: dict[int, list[Description]] = defaultdict(list)
        for description in descriptions(self.prose):
            self.descriptions[description.subjects[0]].append(description)

    def _member(self, side: Side) -> Member:
        source = side.formula.source
        scribe = self._scribes.setdefault(
            source, Scribe(source, self.document.macros, self.dialect)
        )
        error = side.error or ("" if side.tokens else "a sign with nothing on one side")
        if side.formula.order == "skip" and side.sign:
            error = "a comment says to skip it"
        try:
            return Member(side, None if error else parse(side.tokens, self.dialect), error, scribe)
        except NotUnderstood as refusal:
            return Member(side, None, f"not understood: {refusal}", scribe)

    def _companions(self, chain: Chain) -> list[Node]:
        found = []
        for tokens in chain.companions:
            with suppress(NotUnderstood):
                found.append(parse(tokens, self.dialect))
        return found

    def expressions(self) -> list[Node]:
        return [member.node for chain in self.members.values() for member in chain if member.node]

    def place(self, index: int, offset: int | None = None) -> Place:
        """Of a formula, or of the character at `offset` in it."""
        formula = self.formulas[index]
        start = formula.tokens[0].start if formula.tokens else 0
        return Place(formula.source.line(offset or start), index, self.prose.section(index))

    def subjects(self, index: int) -> list[Node]:
        """What words next to a formula are about."""
        heads = [self.members[chain][0].node for chain in self.chains[index]]
        return [head for head in heads if head and head.op != "number"]

    def annotations(self, index: int) -> Iterator[tuple[Node, list[str]]]:
        r"""Each expression with words such as \text{symmetric} after it, and their qualities."""
        for chain in self.chains[index]:
            first, *others = self.members[chain]
            if first.node and not others and first.side.remark:
                yield first.node, described([], first.side.remark.lower()).properties

    def shape(self, index: int) -> tuple[Node, ...] | None:
        """The sizes in a formula such as m × n."""
        with suppress(NotUnderstood, IndexError):
            return sizes_of(self.chains[index][0].sides[0].tokens, self.dialect)
        return None

    def cues(self, relation: Relation) -> Cues:
        remarks = "".join(item.right.side.remark for item in self.relations[relation.formula][:50])
        own = relation.right.side.remark.lower()
        found = cues(
            self.prose, relation.formula, own + " \\exists" if "\\exists" in remarks else own
        )
        is_premise = "\\implies" in remarks and "\\implies" not in own
        is_reason = "since" in own or "because" in own
        return found._replace(is_assumed=found.is_assumed or is_premise or is_reason)

    def variants(self, expression: Node) -> Iterator[Variant]:
        """What is a slip away from it, if it is the very node of some member."""
        if member := self._writers.get(id(expression)):
            yield from member.scribe.variants(member.side.tokens, expression)
