"""Runs a driver in a new interpreter: `python -m _canonset.cold FD`, with the request in FD."""

import json
import os
import sys

from . import drivers, events, layout

if __name__ == "__main__":
    with open(int(sys.argv[1]), "rb") as file:
        request = json.load(file)
    os.set_inheritable(events.FD, False)
    os.chdir(layout.TREE)
    status = drivers.drive(request, request.get("shadowed", ""))
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)  # Like a warm run, this does not wait for threads that tests left running.
