"""The Sherman–Morrison–Woodbury identity: the inverse of a matrix after a low-rank change."""

import sympy as sp

import symverify as sv
from symverify import inv

m, n = sp.symbols("m n", integer=True, positive=True)
A, C = sp.MatrixSymbol("A", m, m), sp.MatrixSymbol("C", n, n)
U, V = sp.MatrixSymbol("U", n, m), sp.MatrixSymbol("V", n, m)
I = sp.Identity(m)

S = sv.let("S", inv(C) + V * inv(A) * U.T)
updated = A + U.T * C * V
formula = inv(A) - inv(A) * U.T * inv(S) * V * inv(A)

as_printed = [sv.invertible(A), sv.invertible(C)]
complete = [*as_printed, sv.invertible(S)]

tail = inv(S) * V * inv(A)
product = sv.Claim(
    sv.chain(
        updated * formula,
        "multiply out",
        I + U.T * C * V * inv(A) - (U.T + U.T * C * V * inv(A) * U.T) * tail,
        "the bracket has a factor S",
        I + U.T * C * V * inv(A) - U.T * C * S * tail,
        "cancel S",
        I,
    ),
    assume=complete,
    title="The formula is a right inverse",
)

identity = sv.Claim(
    sv.equal(inv(updated), formula), assume=complete, title="Sherman–Morrison–Woodbury"
)

gap = sv.Claim(
    sv.invertible(S),
    assume=as_printed,
    title="Invertible A and C make S invertible",
    expect="refuted",
)

determinant = sv.Claim(
    sv.equal(sp.Determinant(updated), sp.Determinant(A) * sp.Determinant(C) * sp.Determinant(S)),
    assume=as_printed,
    title="The matrix determinant lemma",
)
