"""Products that are not yet multiplied out, of factors that may never be formed."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..terms import graph as g
from ..terms.graph import Term
from .steps import Step

UNIT = g.number(1)


class Factor(NamedTuple):
    """A matrix, held in the form in which it is cheapest to apply.

    | kind | `step` holds |
    | --- | --- |
    | `dense` | the matrix |
    | `diagonal` | its diagonal; so does `weights`, whose entries are not negative |
    | `lower` | a Cholesky factor L, to stand for L, Lᵀ, L⁻¹ or L⁻ᵀ |
    | `lu` | an LU factorisation, to stand for the inverse |
    | `pinv` | the matrix whose pseudo-inverse this is |
    | `segment` | consecutive columns of an identity |
    | `kron` | the Kronecker product, whose two `parts` can be applied one after the other |
    | `power` | a power, whose base can be applied again and again |
    | `sum` | the matrix, whose `parts` can be applied one by one |
    """

    kind: str
    step: Step
    is_transposed: bool = False
    is_inverted: bool = False
    parts: tuple["Summand", ...] = ()

    @property
    def T(self) -> "Factor":
        if self.is_diagonal or self.step.is_symmetric:
            return self
        return Factor(self.kind, self.step, not self.is_transposed, self.is_inverted, self.parts)

    @property
    def is_diagonal(self) -> bool:
        return self.kind in ("diagonal", "weights")

    @property
    def rows(self) -> int:
        is_turned = self.is_transposed != (self.kind == "pinv")
        return self.step.cols if is_turned else self.step.rows

    @property
    def chains(self) -> list["Chain"]:
        """Those of the parts, transposed if this factor is."""
        return [transposed(part.chain) if self.is_transposed else part.chain for part in self.parts]

    @property
    def inverse(self) -> "Factor":
        """Of a triangular or diagonal factor."""
        return self._replace(is_inverted=not self.is_inverted)


Chain = tuple[Factor, ...]


class Product(NamedTuple):
    scale: Term
    chain: Chain

    @property
    def T(self) -> "Product":
        return Product(self.scale, transposed(self.chain))


class Summand(NamedTuple):
    """± scale · chain. An empty chain is the identity."""

    is_negative: bool
    scale: Step | None
    chain: Chain


def dense(step: Step) -> Factor:
    return Factor("dense", step.base, step.op == "transpose")


def transposed(chain: Chain) -> Chain:
    return tuple([factor.T for factor in reversed(chain)])


def inverted(chain: Chain) -> Chain:
    return tuple([factor.inverse for factor in reversed(chain)])


def joined(chains: Iterable[Chain]) -> Chain:
    """The chains end to end, less every triangular factor that meets its own inverse."""
    result: list[Factor] = []
    for chain in chains:
        for factor in chain:
            if result and factor.kind == "lower" and result[-1] == factor.inverse:
                result.pop()
            else:
                result.append(factor)
    return tuple(result)


def unscaled(*chain: Factor) -> Product:
    return Product(UNIT, chain)


def multiplied(parts: Sequence[Product], *scalars: Term) -> Product:
    scale = g.mul(*scalars, *(part.scale for part in parts))
    return Product(scale, joined(part.chain for part in parts))
