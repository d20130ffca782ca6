"""Repo tasks: a starting tree, a reference, and hidden tests that are laid over either."""
