"""Turning what a task needs into a sandbox that has it. Start at `lab.Runtime`."""
