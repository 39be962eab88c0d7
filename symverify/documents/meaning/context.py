"""What a document has said so far about its names."""

from collections import defaultdict, deque
from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

from ..notation.syntax import BINDERS, DIFFERENTIAL, Name, Node, atoms, node, walk
from .build import Statement
from .definitions import Definition, Place, is_function, is_model
from .kinds import Kind, Usage

MOST_DEFINITIONS = 40  # put into one claim, which keeps a long document linear in cost
LARGEST_SIZE = 12
NEARBY = 25  # formulas, for which a special value stays in force
FACTS = (
    "spd", "psd", "symmetric", "invertible", "orthogonal", "diagonal", "full_column_rank",
    "full_row_rank",
)  # fmt: skip
_RIVALS = {"full_column_rank": "full_row_rank", "full_row_rank": "full_column_rank", "psd": "spd"}
_OF_SQUARES = {"square", "covariance", *FACTS} - {"full_column_rank", "full_row_rank"}


class Constraint(NamedTuple):
    """An equation or property that is assumed, or to be solved."""

    statement: Statement
    place: Place
    text: str


class Context:
    def __init__(self, everywhere: Usage) -> None:
        self.everywhere = everywhere
        self.place = Place(0, 0, 0)
        self.definitions: dict[Node, list[Definition]] = defaultdict(list)  # the latest last
        self.functions: dict[tuple[object, int], Node] = {}  # heads, by name and arity
        self.by_letter: dict[str, deque[Node]] = defaultdict(lambda: deque(maxlen=8))
        self.later: dict[Node, deque[Definition]] = defaultdict(deque)  # read ahead
        self.shapes: dict[Node, tuple[Node, ...]] = {}
        self.declared_at: dict[Node, Place] = {}
        self.kinds: dict[Node, Kind] = {}
        self.properties: dict[Node, set[str]] = defaultdict(set)
        self.constraints: dict[Node, deque[Constraint]] = defaultdict(lambda: deque(maxlen=6))
        self.constrained_calls: dict[Name, Node] = {}  # the latest L(θ) in a constraint, for L
        self.seen: set[Node] = set()
        self.obscure: set[Node] = set()  # something was said of them that is not put to use
        self.changed: dict[Node, int] = {}  # the last formula with a limit or special case of each
        self.pinned: set[Node] = set()  # their shape comes from a comment
        self.counts: list[Node] = []  # names known to be sizes, whether or not a shape has them
        self.blamed: dict[Node, int] = {}  # the line of each definition found to hold a slip
        self.set_late: set[Node] = set()  # used before they were set, as Σ in Σ = SSᵀ
        self.redefined: set[Node] = set()
        self.conventions: frozenset[str] = frozenset()

    def define(self, definition: Definition) -> None:
        head = definition.head
        self.blamed.pop(head, None)
        self.definitions[head] = [*self.definitions[head][-4:], definition]
        if head.op == "name" and not definition.is_special:
            self.by_letter[head.name.letter].appendleft(head)
        if is_function(head):
            self.functions[head.name, len(head.args)] = self.functions[head.name, 0] = head
        if definition.is_special:
            self.changed[head] = self.place.formula

    def latest(self, atom: Node) -> Definition | None:
        """The last time that the atom was set, special values that have lapsed aside."""
        for definition in reversed(self.definitions.get(atom, ())):
            if not definition.is_special or self.is_near(definition.place):
                return definition
        return None

    def is_near(self, place: Place, distance: int = NEARBY) -> bool:
        return place.section == self.place.section and self.place.formula - place.formula < distance

    def lookup(self, atom: Node) -> Definition | None:
        """The definition that gives an atom its value: f(x) serves for f(y), and for f."""
        own = self.latest(atom)
        head = self.functions.get((atom.name, len(atom.args)))
        if own or not head or atom.op == "operator":
            return own
        for parameter, argument in zip(head.args, atom.args):
            # k(X, X) is not k(x, x') at matrices, but a table of its values.
            is_table = argument.is_atom and argument.name.is_capital > parameter.name.is_capital
            if is_table or argument.op == "unread":
                return None
        definition = self.latest(head)
        is_factor = not atom.args and atom in self.everywhere.factors
        if definition and is_factor and not set(head.args).isdisjoint(atoms(definition.body)):
            return None  # f in f A is hardly the function f(x)
        return definition

    def closure(
        self, roots: Iterable[Node], extra: Mapping[Node, Definition | None] = {}
    ) -> tuple[dict[Node, Definition], list[Node]]:
        """The definitions that some expressions rest on, and the atoms left without one."""
        roots = list(roots)
        binders = [p for root in roots for p in walk(root) if p.op in BINDERS]
        fixed = {part.args[1] for part in binders if part.args[1:]}
        used: dict[Node, Definition] = {}
        free: list[Node] = []
        queue, seen = deque(atoms(*roots)), set()
        while queue:
            if (atom := queue.popleft()) in seen or atom == DIFFERENTIAL:
                continue
            seen.add(atom)
            definition = extra[atom] if atom in extra else self._in_force(atom, bool(binders))
            if not definition or atom in fixed or len(used) >= MOST_DEFINITIONS:
                free.append(atom)
                queue += atoms(*atom.args) if atom.op == "operator" else ()
                continue
            used[atom] = definition
            if binders and definition.head.op == "call":
                fixed.update(definition.head.args)
            if definition.head != atom:
                queue += atoms(definition.head, *atom.args)
            queue += atoms(definition.body)
        return used, free

    def _in_force(self, atom: Node, holds_data_fixed: bool) -> Definition | None:
        definition = self.lookup(atom)
        if not definition or definition.is_special or definition.is_circular:
            return None
        return None if holds_data_fixed and is_model(definition) else definition

    def facts(self, subjects: Iterable[Node], kinds: Container[str]) -> list[Statement]:
        return [
            Statement(quality, (atom,))
            for atom in subjects
            for quality in sorted(self.properties.get(atom, ()))
            if quality in kinds
        ]

    def is_marked_as_matrix(self, atom: Node) -> bool:
        """Whether more than its capital letter says so."""
        usage = self.everywhere
        marked = self.shapes, usage.transposed, usage.inverted
        is_described = bool(self.properties.get(atom))
        return atom.name.is_bold or is_described or any(atom in group for group in marked)

    def is_square_only_in_words(self, atom: Node) -> bool:
        return len(set(self.shapes[atom])) > 1 and bool(self.properties[atom] & _OF_SQUARES)

    def is_entangled(self, atom: Node) -> bool:
        """Whether the text says something of a name that a plain reading leaves out."""
        is_tied = self.constraints.get(atom) or self.later.get(atom) or self.definitions.get(atom)
        return bool(is_tied) or atom in self.obscure

    def depends(self, body: Node, head: Node) -> bool:
        used, free = self.closure([body])
        return head in used or head in free

    def has_changed_since(self, definition: Definition) -> bool:
        """Whether a limit or special case of something that it rests on has been taken."""
        used, free = self.closure([definition.body])
        return any(self.changed.get(a, -1) > definition.place.formula for a in (*used, *free))

    def declare(self, atom: Node, shape: tuple[Node, ...], is_pinned: bool = False) -> None:
        if atom in self.pinned and not is_pinned:
            return
        # A large number of rows is treated as a name, so that samples stay small.
        shape = tuple(
            node("name", data=Name(f"({side.data[0]})"))
            if side.op == "number" and side.data[0] > LARGEST_SIZE
            else side
            for side in shape
        )
        if self.shapes.get(atom, shape) != shape and not is_pinned:
            self.forget(atom)  # the letter is reused
        elif atom not in self.shapes and len(set(shape)) > 1:
            self.properties[atom] -= _OF_SQUARES  # they were said of an earlier use
        self.shapes[atom], self.declared_at[atom] = shape, self.place
        if is_pinned:
            self.pinned.add(atom)

    def forget(self, atom: Node) -> None:
        tables = self.definitions, self.shapes, self.kinds, self.properties, self.constraints
        for table in tables:
            table.pop(atom, None)
        self.obscure.discard(atom)
        self.pinned.discard(atom)

    def state(self, subject: Node, quality: str, text: str) -> None:
        """Record a property, which is one of `terms.facts` or a hint such as "covariance"."""
        if not subject.is_atom:
            if quality in FACTS:
                self.constrain(Statement(quality, (subject,)), text)
        elif quality.startswith("not "):
            lost = {quality[4:], "spd"} | ({"psd"} if quality == "not symmetric" else set())
            self.properties[subject] = self.properties[subject] - lost | {quality}
        else:
            rival = _RIVALS.get(quality, "not " + quality)
            self.properties[subject] = self.properties[subject] - {rival} | {quality}

    def constrain(self, statement: Statement, text: str) -> None:
        for atom in atoms(*statement.args):
            self.constraints[atom].append(Constraint(statement, self.place, text))
            if is_function(atom) and atom.name.is_capital:
                self.constrained_calls[atom.name] = atom

    def unconstrain(self, statement: Statement) -> None:
        for atom in atoms(*statement.args):
            for constraint in [c for c in self.constraints[atom] if c.statement == statement]:
                self.constraints[atom].remove(constraint)
