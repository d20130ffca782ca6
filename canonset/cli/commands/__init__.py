"""The commands. Each returns its exit status.

A command imports its operation only when it runs, so that start-up stays fast.
"""
