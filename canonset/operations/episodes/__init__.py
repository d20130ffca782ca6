"""Episodes: an agent works inside a task's sandbox, and what it changed is graded."""
