"""Which relations are claims, whether they hold, and which line is to blame if not."""
