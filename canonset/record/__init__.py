"""The record: one row for each task, sorted by id."""

from canonset.record.record import NAME, Record, Records, read
from canonset.record.rows import fingerprint, parse_row

__all__ = ["NAME", "Record", "Records", "fingerprint", "parse_row", "read"]
