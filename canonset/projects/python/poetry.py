"""Translating Poetry's own way of writing dependencies into standard requirements."""

import re
from typing import Any

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from canonset.projects.python.lines import only_if, url_of

_CLAUSE = re.compile(r"(\^|~=?|[<>!=]=|[<>=])?\s*v?(\d[\w.*+!-]*)")


def requirements(name: str, wanted: Any) -> list[str]:
    """The requirements for one entry of a table of dependencies."""
    if isinstance(wanted, list):
        return [line for one in wanted for line in requirements(name, one)]
    table = wanted if isinstance(wanted, dict) else {"version": wanted}
    line = f"{name}[{','.join(table.get('extras', []))}]"
    url = url_of(table)
    lines = [f"{line} @ {url}" if url else line + specifier(table.get("version", ""))]
    if platform := table.get("platform"):
        lines = only_if(f"sys_platform == '{platform}'", lines)
    return only_if(table.get("markers"), only_if(_marker(table.get("python", "")), lines))


def specifier(constraint: str) -> str:
    """A standard specifier. It has no "or", so alternatives become a range that spans them."""
    choices = [_clauses(one) for one in re.split(r"\|\|?", constraint)]
    if len(choices) == 1:
        return ",".join(sign + version for sign, version in choices[0])
    lows, highs = zip(*map(_bounds, choices), strict=True)
    clauses = [f">={min(lows, key=Version)}"] if all(lows) else []
    if all(highs):
        clauses.append(max(highs, key=lambda high: (Version(high.lstrip("<=")), "=" in high)))
    span = SpecifierSet(",".join(clauses))
    return ",".join(clauses + [f"!={end}.*" for end in _gaps(choices) if end in span])


def _clauses(constraint: str) -> list[tuple[str, str]]:
    clauses = []
    for sign, version in _CLAUSE.findall(constraint):
        if sign in ("^", "~", "~=") or (sign in ("", "=", "==") and version.endswith(".*")):
            version = version.removesuffix(".*")
            clauses += [(">=", version), ("<", _next(sign, Version(version).release))]
        else:
            version = version if sign == "!=" else version.removesuffix(".*")
            clauses.append(("==" if sign in ("", "=") else sign, version))
    return clauses


def _next(sign: str, parts: tuple[int, ...]) -> str:
    """The first release that a range such as ^1.2, ~1.2 or 1.2.* no longer allows."""
    last = len(parts) - 1
    first_nonzero = next((at for at, part in enumerate(parts) if part), last)
    at = {"^": first_nonzero, "~": min(1, last), "~=": max(0, last - 1)}.get(sign, last)
    return ".".join(map(str, [*parts[:at], parts[at] + 1]))


def _bounds(clauses: list[tuple[str, str]]) -> tuple[str, str]:
    """The lowest version, and the clause that gives the highest. Either may be empty."""
    low = next((version for sign, version in clauses if sign in (">", ">=", "==")), "")
    highs = (s.replace("==", "<=") + v for s, v in clauses if s in ("<", "<=", "=="))
    return low, next(highs, "")


def _gaps(choices: list[list[tuple[str, str]]]) -> list[str]:
    """The release series at which one choice ends and no other goes on."""
    allowed = [SpecifierSet(",".join(map("".join, clauses))) for clauses in choices]
    ends = [version for clauses in choices for sign, version in clauses if sign == "<"]
    return [
        end
        for end in ends
        if re.fullmatch(r"[\d.]+", end)
        and not any(end in one or f"{end}.999" in one for one in allowed)
        and not any(low.startswith(f"{end}.") for low, _ in map(_bounds, choices))
    ]


def _marker(pythons: str) -> str:
    def condition(sign: str, version: str) -> str:
        variable = "python_full_version" if version.count(".") > 1 else "python_version"
        return f"{variable} {sign} '{version}'"

    choices = (_clauses(one) for one in re.split(r"\|\|?", pythons))
    return " or ".join(" and ".join(condition(*one) for one in each) for each in choices if each)
