"""Divide an amount between several people."""


def allocate(total, weights):
    """Return each person's share of ``total`` cents, in proportion to ``weights``."""
    if any(weight < 0 for weight in weights):
        raise ValueError("weights must not be negative")
    whole = sum(weights)
    if whole == 0:
        raise ValueError("at least one weight must be positive")
    return [round(total * weight / whole) for weight in weights]
