"""From a file to its formulas, as TeX tokens, and the prose between them."""
