"""The commands. Each imports what it needs when it runs, to keep the others quick to start."""
