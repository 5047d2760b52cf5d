"""Initialization: each way to propose a path."""
