"""Constants that `drivers.function_probe` shares with the host, which cannot import a driver."""

TIMEOUT = "!timeout"
REACH = "__reach__"  # Probed code calls this with a number, to mark a place as reached.
