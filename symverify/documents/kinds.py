"""Whether a name is a scalar, a column or a matrix, going by how it is written and used."""

import re
from collections.abc import Iterable
from enum import Enum

from .syntax import MINUS_ONE, Node, walk

USUALLY_SCALAR = frozenset(
    [*"ckt", "\\Delta t", "\\delta t"]
    + [
        "\\" + name
        for name in [
            "alpha",
            "beta",
            "gamma",
            "delta",
            "kappa",
            "lambda",
            "rho",
            "sigma",
            "tau",
            "ell",
        ]
    ]
)
_ENTRY = re.compile(r"[ijkl],?[ijkl]")


class Kind(Enum):
    SCALAR = "scalar"
    COLUMN = "column"  # perhaps of one row, and then a scalar after all
    MATRIX = "matrix"


class Usage:
    """What some expressions reveal about their atoms."""

    def __init__(self, roots: Iterable[Node]) -> None:
        self.scalars: set[Node] = set()
        self.columns: set[Node] = set()  # it has a matrix before it, or a norm around it
        self.transposed: set[Node] = set()
        self.factors: set[Node] = set()  # in a product with something else
        self.has_bold = False
        for root in roots:
            for part in walk(root):
                self._note(part)

    def _note(self, part: Node) -> None:
        args = part.args
        match part.op:
            case "name":
                self.has_bold |= part.name.is_bold and not part.name.is_capital
            case "transpose":
                self.transposed.add(args[0].args[0] if args[0].op == "power" else args[0])
                self.columns.update(_ends(args[0]))
            case "norm" | "inner":
                self.columns.update(_ends(args[0]), _ends(args[1]) if part.op == "inner" else ())
            case "reciprocal" | "function":
                self._scalar(args[0])
            case "power":
                self._scalar(args[1])
                if args[0].is_atom and not args[0].name.is_capital:
                    self.scalars.add(args[0])
            case "block" if part.data > 1:
                self.scalars.update(a for a in args if a.is_atom and not a.name.is_capital)
            case "mul":
                self.factors.update(arg for arg in args if arg.is_atom)
                for before, after in zip(args, args[1:]):
                    is_small = before.is_atom and not before.name.is_capital
                    if is_small and after.op not in ("transpose", "reciprocal"):
                        if after.is_atom or not any(p.op == "transpose" for p in walk(after)):
                            self.scalars.add(before)
                    if after.is_atom and after is args[-1] and _is_matrix(before):
                        self.columns.add(after)

    def _scalar(self, root: Node) -> None:
        """A product of plain factors that is a scalar has only scalar factors."""
        for part in walk(root):
            if part.op not in ("add", "neg", "mul", "group", "power", "reciprocal", "number", "pi"):
                if not part.is_atom:
                    return
        self.scalars.update(part for part in walk(root) if part.is_atom)


def _ends(root: Node) -> list[Node]:
    """The atoms that have as many columns as the whole."""
    if root.op in ("add", "neg", "group", "mul"):
        return [end for arg in root.args[-(root.op == "mul") :] for end in _ends(arg)]
    return [root] if root.is_atom else []


def _is_matrix(root: Node) -> bool:
    if root.op == "transpose":
        return True
    if root.op == "power" and root.args[1] == MINUS_ONE:
        root = root.args[0]
    if root.op in ("add", "group"):
        return any(end.name.is_capital for end in _ends(root))
    return root.is_atom and root.name.is_capital and root.name.letter != "N"


def kind(atom: Node, here: Usage, everywhere: Usage) -> Kind:
    """Use in the claim itself counts first, because letters get reused."""
    name = atom.name
    if atom.op == "operator":
        return Kind.MATRIX
    if name.is_capital:
        if name.is_bold or atom in here.transposed:
            return Kind.MATRIX
        is_count = name.letter == "N" and atom not in everywhere.transposed
        is_scalar = atom in here.scalars or is_count or _ENTRY.fullmatch(name.sub)
        return Kind.SCALAR if is_scalar else Kind.MATRIX
    if len(atom.args) == 2 and name.letter in ("k", "\\kappa"):
        return Kind.MATRIX  # a kernel, at one point or at many
    if name.is_bold or atom in here.transposed:
        return Kind.COLUMN
    if atom in here.scalars:
        return Kind.SCALAR
    if name.letter in USUALLY_SCALAR and (everywhere.has_bold or atom not in here.columns):
        is_column = atom in everywhere.transposed and atom not in everywhere.scalars
        return Kind.COLUMN if is_column else Kind.SCALAR
    if atom in everywhere.scalars and not (atom in here.columns or atom in everywhere.columns):
        return Kind.SCALAR
    return Kind.COLUMN
