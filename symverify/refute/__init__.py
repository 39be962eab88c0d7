"""Search for instances and counterexamples, and for the slip behind one."""
