"""Arguments, terminal output and exit statuses. Nothing else in canonset prints."""

import gc
import sys


def main() -> None:
    gc.disable()  # Imports leave almost no garbage, so collecting would only slow start-up.
    from canonset.cli.app import run

    gc.freeze()
    gc.set_threshold(200_000)  # A bank creates millions of objects but almost no cycles.
    gc.enable()
    sys.setswitchinterval(0.0005)  # Threads that feed workers must get the GIL back quickly.
    try:
        run()
    finally:
        gc.freeze()  # Python would otherwise search every object for cycles as it exits.
