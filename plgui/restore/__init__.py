"""Restoring a picture whose kernel is known: the solver F, and its use in tiles."""
