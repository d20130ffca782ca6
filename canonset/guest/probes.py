"""Constants that the probing drivers share with the host, which cannot import a driver."""

TIMEOUT = "!timeout"
REACH = "__reach__"  # Probed code calls this with a number, to mark a place as reached.
RECORDER = "__recorder__"  # Instrumented tests have the module `recorder` under this name.
STALLED = "!stalled"  # A call was stopped for a reason that says nothing about its code.
