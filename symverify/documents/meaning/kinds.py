"""Whether a name is a scalar, a column or a matrix, going by how it is written and used."""

import re
from collections.abc import Iterable
from enum import Enum
from itertools import pairwise

from ..notation.syntax import MINUS_ONE, Node, atoms, operations, walk

USUALLY_SCALAR = frozenset([
    *"ckt", "\\Delta t", "\\delta t", "\\alpha", "\\beta", "\\gamma", "\\delta", "\\kappa",
    "\\lambda", "\\rho", "\\sigma", "\\tau", "\\ell",
])  # fmt: skip
_ARITHMETIC = ("add", "neg", "mul", "dot", "group", "power", "reciprocal", "number", "pi")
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
        self.inverted: set[Node] = set()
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
                if args[1] == MINUS_ONE:
                    self.inverted.add(args[0])
                if args[0].is_atom and not args[0].name.is_capital:
                    self.scalars.add(args[0])
            case "block" if part.data > 1:
                self.scalars.update(a for a in args if a.is_atom and not a.name.is_capital)
            case "mul":
                self.factors.update(arg for arg in args if arg.is_atom)
                for before, after in pairwise(args):
                    if before.is_atom and not before.name.is_capital and _follows_scalar(after):
                        self.scalars.add(before)
                if args[-1].is_atom and _is_matrix(args[-2]):
                    self.columns.add(args[-1])

    def _scalar(self, root: Node) -> None:
        """A product of plain factors that is a scalar has only scalar factors."""
        if all(part.is_atom or part.op in _ARITHMETIC for part in walk(root)):
            self.scalars.update(atoms(root))


def _follows_scalar(factor: Node) -> bool:
    """Whether a small letter before it cannot be a column, as the x in x yᵀ is."""
    return factor.op != "reciprocal" and "transpose" not in operations(factor)


def _ends(root: Node) -> list[Node]:
    """The atoms that have as many columns as the whole."""
    if root.op == "mul":
        return _ends(root.args[-1])
    if root.op in ("add", "neg", "group"):
        return [end for arg in root.args for end in _ends(arg)]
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
    is_column = atom in here.columns or atom in everywhere.columns
    is_coefficient = atom in everywhere.scalars and atom in here.factors and not is_column
    return Kind.SCALAR if is_coefficient else Kind.COLUMN
