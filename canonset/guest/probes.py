"""What the host and `drivers.function_probe` agree on. A host cannot import a driver."""

TIMEOUT = "!timeout"
REACH = "__reach__"  # The code may call this, with a number, to say where it has been.
