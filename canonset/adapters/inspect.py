"""Runs canonset tasks in Inspect."""
