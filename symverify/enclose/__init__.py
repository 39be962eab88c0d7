"""Rigorous bounds on integrals of densities: every result contains the true value."""
