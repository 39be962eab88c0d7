"""Untrusted search for proofs. Whatever it finds goes to the kernel."""
