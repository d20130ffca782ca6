"""`fuzz` and `generate`, the commands for stdio tasks."""
