"""A client-side decoder for server-sent events."""

from feedline.decoder import Decoder, Event

__all__ = ["Decoder", "Event"]
