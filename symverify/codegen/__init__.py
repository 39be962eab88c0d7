"""Terms to NumPy and mpmath, and tests of code against them."""
