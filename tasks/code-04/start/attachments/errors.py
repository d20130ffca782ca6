"""Errors that the web layer turns into a 400 response."""


class UnsafeKeyError(ValueError):
    """The key must not be used as a path."""
