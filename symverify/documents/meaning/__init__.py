"""From expressions, and what the text says of their names, to problems for the prover."""
