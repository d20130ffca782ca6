"""The record: one row for each task, sorted by id."""

from canonset.record.record import NAME, Record, Records, read
from canonset.record.rows import explain_line, fingerprint, is_consistent

__all__ = ["NAME", "Record", "Records", "explain_line", "fingerprint", "is_consistent", "read"]
