"""Formulas as a typed, hash-consed graph, on which everything above SymPy works."""
