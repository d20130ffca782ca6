"""`report`, and the summaries that `verify` and `check` write for CI."""
