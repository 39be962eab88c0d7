"""Rigorous bounds on integrals of densities.

A call in `quantities` becomes a `task`, whose SymPy input `reading` turns into a `formula`.
`integrals` looks for a closed form or a reduction to one variable. Failing that, `decompose` cuts
the ranges into `pieces`, and `quadrature` divides those into `cells`. A cell is settled by a crude
bound, from `interval` or `tails`, or by a rule from `gauss`. `refinement` repeats this with more
bits until the `enclosure` is narrow enough.
"""
