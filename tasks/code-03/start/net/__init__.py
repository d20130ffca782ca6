"""Small helpers for talking to unreliable services."""
