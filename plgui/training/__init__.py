"""Simulated captures, the training loop, and one recipe for each shipped weight file."""
