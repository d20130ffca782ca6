"""Real projects: their history, their tests and their dependencies."""
