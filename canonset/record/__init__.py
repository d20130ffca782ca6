"""The record: one row for each task, sorted by id."""

from canonset.record.record import NAME, Record, Records, read
from canonset.record.rows import fingerprint, is_consistent, parse_row

__all__ = ["NAME", "Record", "Records", "fingerprint", "is_consistent", "parse_row", "read"]
