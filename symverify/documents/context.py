"""What a document has said so far about its names."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from .build import Statement
from .kinds import Kind, Usage
from .syntax import HALF, MINUS_ONE, Name, Node, atoms, node, walk

MOST_DEFINITIONS = 40  # put into one claim, which keeps a long document linear in cost
LARGEST_SIZE = 12
NEARBY = 25  # formulas, for which a special value stays in force
_DENSITIES = frozenset([*"pqP", "\\rho", "\\pi", "Pr"])
_NOISE = frozenset([*"vwen", "\\eta", "\\epsilon", "\\varepsilon", "\\xi", "\\nu"])


class Place(NamedTuple):
    line: int
    formula: int
    section: int


class Definition(NamedTuple):
    head: Node
    body: Node
    place: Place
    text: str  # as written
    is_special: bool = False  # a value for an example or a special case, such as Σ = I
    is_circular: bool = False  # the body depends on the head, as in an update


class Constraint(NamedTuple):
    """An equation or property that is assumed, or to be solved."""

    statement: Statement
    place: Place
    text: str


def isolated(side: Node, other: Node) -> tuple[Node, Node] | None:
    """The atom in `side`, and its value if `side` equals `other`."""
    if side.is_atom:
        return side, other
    if side.op == "transpose":
        return isolated(side.args[0], node("transpose", other))
    if side.op == "power" and side.args[1] == MINUS_ONE:
        return isolated(side.args[0], node("power", other, MINUS_ONE))
    if side.op == "mul" and side.args[0].data == (1, None) and side.args[1].op == "reciprocal":
        return None if side.args[2:] else isolated(side.args[1].args[0], node("reciprocal", other))
    if side.op == "neg" and side.args[0].op == "function":
        return isolated(side.args[0], node("neg", other))
    if side.op == "function" and side.data == "log" and side.args[0].op == "call":
        return side.args[0], node("function", other, data="exp")
    is_square = side.op == "power" and side.args[1].data == (2, None)
    if is_square and side.args[0].op == "name" and side.args[0].name.letter in ("\\sigma", "\\tau"):
        return side.args[0], node("power", other, HALF)
    return None


def is_plain(body: Node) -> bool:
    """Whether it is made of scalars, I and 0, as the value in a special case is."""
    has_matrix = any(atom.name.is_capital or atom.name.is_bold for atom in atoms(body))
    return not has_matrix and all(p.op not in ("transpose", "block", "normal") for p in walk(body))


def is_factorisation(body: Node | None) -> bool:
    """Whether it is L Lᵀ or Lᵀ L."""
    if not body:
        return False
    first, last = body.args if body.op == "mul" and len(body.args) == 2 else (body, body)
    return node("transpose", first) == last or node("transpose", last) == first


def is_function(head: Node) -> bool:
    """Whether the arguments are parameters. Those of p(x) or P(k) only tell names apart."""
    return (
        head.op == "call"
        and head.name.letter not in _DENSITIES
        and "|" not in head.data[1]
        and all(arg.op == "name" and arg.name.letter not in "ijknt" for arg in head.args)
        and len(set(head.args)) == len(head.args)
    )


def is_model(definition: Definition) -> bool:
    """Whether it says how data arise, as y = Gx + η does. A derivative holds such data fixed."""
    terms = definition.body.args if definition.body.op == "add" else ()
    has_noise = any(term.op == "name" and term.name.letter in _NOISE for term in terms)
    return definition.head.op == "name" and (has_noise or definition.head.name.letter in "ybdz")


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
        self.seen: set[Node] = set()
        self.obscure: set[Node] = set()  # something was said of them that is not put to use
        self.changed: dict[Node, int] = {}  # the last formula with a limit or special case of each
        self.pinned: set[Node] = set()  # their shape comes from a comment
        self.counts: list[Node] = []  # names known to be sizes, whether or not a shape has them
        self.blamed: dict[Node, int] = {}  # the line of each definition found to hold a slip
        self.set_late: set[Node] = set()  # used before they were set, as Σ in Σ = SSᵀ
        self.redefined: set[Node] = set()
        self.has_decompositions = False  # the text speaks of eigenvectors or the like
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
        is_used_bare = not atom.args and atom in self.everywhere.factors
        return None if is_used_bare else self.latest(head)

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
            if (atom := queue.popleft()) in seen:
                continue
            seen.add(atom)
            definition = extra[atom] if atom in extra else self.lookup(atom)
            if definition and atom not in extra:
                is_data = binders and is_model(definition)
                if definition.is_special or definition.is_circular or is_data:
                    definition = None
            if not definition or atom in fixed or len(used) >= MOST_DEFINITIONS:
                free.append(atom)
                queue += atoms(*atom.args) if atom.op == "operator" else ()
                continue
            used[atom] = definition
            if binders and definition.head.op == "call":
                fixed.update(definition.head.args)
            is_applied = definition.head != atom
            queue += atoms(*[definition.head, *atom.args] * is_applied, definition.body)
        return used, free

    def depends(self, body: Node, head: Node) -> bool:
        used, free = self.closure([body])
        return head in used or head in free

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
        self.shapes[atom], self.declared_at[atom] = shape, self.place
        self.pinned.update([atom] * is_pinned)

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


BINDERS = ("gradient", "derivative", "hessian", "limit", "expectation", "at")
FACTS = (
    "spd", "psd", "symmetric", "invertible", "orthogonal", "diagonal", "full_column_rank",
    "full_row_rank",
)  # fmt: skip
_RIVALS = {"full_column_rank": "full_row_rank", "full_row_rank": "full_column_rank", "psd": "spd"}
