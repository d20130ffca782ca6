"""Building a sandbox that has what a task requires.

Nothing here knows a language: whatever depends on one is asked of a `base.Toolchain`.
"""
