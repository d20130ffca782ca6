"""`doctor` and `clean`, the commands about this machine."""
