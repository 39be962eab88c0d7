"""Results for people: one account of each, which the terminal, Jupyter and Sphinx all show."""
