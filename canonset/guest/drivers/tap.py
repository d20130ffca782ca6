"""Reads a report in the Test Anything Protocol. Indented subtests count through their parent."""

from __future__ import annotations

import re
from typing import Iterator

from ..protocol import EventFields

_POINT = re.compile(r"(not )?ok\b *\d* *(- )?(.*)")
_PLAN = re.compile(r"1\.\.(\d+)")
_DIRECTIVE = re.compile(r"(?i)(?:^| )# *(?:(skip|todo)\b|time=).*")
_MESSAGE = re.compile(r"\s+(?:message|operator|error): *(?:[>|]-?\s+)?(.+)")
# How ava and QUnit report a file that did not load, or that stopped before its tests were done.
_STOPPED = re.compile(
    r"\S+ exited (?:with a non-zero exit code|due to)|No tests found in |Exited because no new"
    r"|Uncaught exception in |global failure$"
)


def read(text: str, file: str) -> Iterator[EventFields]:
    """Yield the tests of the report about `file`, and that file's error if it is not whole."""
    lines = re.sub(r"\x1b\[[\d;]*m", "", text.lstrip("\ufeff")).splitlines()
    results: list[EventFields] = []
    planned, points, heading, is_grouping, fault = None, 0, "", False, ""
    for at, line in enumerate(lines):
        if line.startswith("Bail out!"):
            fault = fault or line
        elif plan := _PLAN.match(line):
            planned = int(plan[1])
        elif line.startswith("# ") and not line.startswith("# Subtest"):
            # tape names a test before its first point. Elsewhere a comment explains a failure.
            if planned is None and (heading or not points):
                heading, is_grouping = line[2:].strip(), False
        elif point := _POINT.match(line):
            points += 1
            result = _result(file, not point[1], point[3], lines[at + 1 : at + 9])
            if point[1] and _STOPPED.match(point[3]):
                failed = (one["message"] for one in results if one["status"] == "fail")
                fault = fault or next(failed, result["message"])
            elif point[2] or not heading:
                results.append(result)
            # tape names each test in a comment, and then gives a point to each of its assertions.
            elif not is_grouping:
                results.append({**result, "id": f"{file}::{heading}"})
                is_grouping = True
            elif results[-1]["status"] != "fail" and result["status"] != "skip":
                results[-1] = {**result, "id": results[-1]["id"]}
    if planned != points and not fault:
        fault = "its TAP report has no plan" if planned is None else "its TAP report is not whole"
        if is_grouping and results[-1]["status"] != "fail":
            results.pop()  # Its later assertions never ran.
    if not fault or any(one["status"] == "pass" for one in results):
        yield from results  # Otherwise they only describe the fault.
    if fault:
        yield {"id": file, "group": True, "status": "error", "cause": "import", "message": fault}


def _result(file: str, is_ok: bool, description: str, details: list[str]) -> EventFields:
    directive = _DIRECTIVE.search(description)
    title = description[: directive.start()].strip() if directive else description.strip()
    if directive and directive[1]:
        return {"id": f"{file}::{title}", "status": "skip"}
    if is_ok:
        return {"id": f"{file}::{title}", "status": "pass"}
    said = _MESSAGE.search("\n".join(["", *details])) if "---" in "".join(details[:1]) else None
    message = f"{title}: {said[1]}" if said else title
    return {"id": f"{file}::{title}", "status": "fail", "cause": "assertion", "message": message}
