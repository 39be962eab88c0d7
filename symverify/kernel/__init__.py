"""The only code that can say "proved". It imports no search, and trusts nothing it is given."""
