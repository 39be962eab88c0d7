"""From tokens to expressions, before it is known what any name means."""
