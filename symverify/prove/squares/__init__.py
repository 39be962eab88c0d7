"""Writing a normal form as a sum of WᵀPW with each P semidefinite, by completing squares.

The result is only a guess until the kernel agrees.
"""
