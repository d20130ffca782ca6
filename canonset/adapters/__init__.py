"""Thin adapters to agent frameworks and trainers. Each imports its framework, which is an extra."""
