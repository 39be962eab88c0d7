"""Every public name. `symverify/__init__.py` loads this module on first use."""

from .language.named import let
from .language.nodes import (
    derivative,
    expectation,
    grad,
    hessian,
    inv,
    limit,
    pinv,
    scalar,
    sqrtm,
    vec,
)
from .language.statements import (
    diagonal,
    equal,
    full_column_rank,
    full_row_rank,
    invertible,
    leq,
    orthogonal,
    psd,
    spd,
    symmetric,
)

__all__ = [
    "derivative",
    "diagonal",
    "equal",
    "expectation",
    "full_column_rank",
    "full_row_rank",
    "grad",
    "hessian",
    "inv",
    "invertible",
    "leq",
    "let",
    "limit",
    "orthogonal",
    "pinv",
    "psd",
    "scalar",
    "spd",
    "sqrtm",
    "symmetric",
    "vec",
]
