"""The SymPy nodes and statements in which users write claims."""
