"""Both papers as published. docs/papers.md maps their equations to this code."""
