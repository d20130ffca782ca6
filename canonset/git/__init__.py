"""Running git, and the store from which tasks by reference get their starting code."""
