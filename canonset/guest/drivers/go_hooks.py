"""Makes Go's package `testing` report to us, since it has no interface for reporters.

An overlay adds go/hooks.go to the package, and a call to it at the start of a few functions. No
line moves, and the installed Go is not changed.
"""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
from pathlib import Path

SOURCES = Path(__file__).parents[1] / "go"

# For each file: how a function's first line begins, and the statement to put at its start.
_CALLS = {
    "testing.go": {
        "func MainStart(": "canonset.plan(tests, fuzzTargets, examples)",
        "func (p *chattyPrinter) Updatef(": 'canonset.tell("step", testName, format)',
        "func (c *common) log(": 'canonset.tell("log", c.name, s)',
        "func (c *common) Fail(": 'canonset.tell("fail", c.name, "")',
        "func (c *common) flushToParent(": "canonset.testEnded(c)",
        "doPanic := func(": 'canonset.tell("panic", t.name, fmt.Sprint(err))',
    },
    "match.go": {
        "func (m *matcher) fullName(": "defer func() { ok = ok && canonset.wants(name) }()",
    },
    "run_example.go": {"func runExample(": 'canonset.tell("step", eg.Name, "=== RUN")'},
    "example.go": {
        "func (eg *InternalExample) processRunResult(": (
            "defer func() { canonset.exampleEnded(eg, stdout, passed && finished, recovered) }()"
        ),
    },
}


def overlay_flag(folder: str) -> str:
    """Write the overlay into `folder`, and return the flag that makes `go` use it."""
    root = os.fsdecode(subprocess.check_output(["go", "env", "GOROOT"], cwd="/")).strip()
    package = Path(root, "src/testing")
    replacements = {str(package / "canonset.go"): str(SOURCES / "hooks.go")}
    for name, calls in _CALLS.items():
        text = (package / name).read_text(encoding="utf-8")
        for head, call in calls.items():
            text, count = re.subn(rf"(?m)^\t*{re.escape(head)}.*\{{$", rf"\g<0> {call};", text)
            if count != 1:
                sys.exit(f"canonset cannot hook into this release of Go: {name} has no `{head}`")
        Path(folder, name).write_text(text, encoding="utf-8")
        replacements[str(package / name)] = f"{folder}/{name}"
    Path(folder, "overlay.json").write_text(json.dumps({"Replace": replacements}))
    return f"-overlay={folder}/overlay.json"
