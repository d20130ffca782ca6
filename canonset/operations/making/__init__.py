"""`new` and `mine`: making tasks from the commits of a real project."""
