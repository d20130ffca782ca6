"""Arguments, terminal output and exit statuses. Nothing else in canonset prints."""

import gc
import sys


def main() -> None:
    gc.disable()  # Imports make no garbage worth looking for.
    from canonset.cli.app import run

    gc.freeze()
    gc.set_threshold(200_000)  # A bank makes millions of objects, and next to no cycles.
    gc.enable()
    sys.setswitchinterval(0.0005)  # A thread that feeds a worker must not wait long for its turn.
    run()
