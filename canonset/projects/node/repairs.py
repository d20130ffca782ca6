"""Reading why a JavaScript project's tests did not run, and proposing what to try next."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING

from canonset.projects.detector import Failure, Repair
from canonset.projects.node import imports, needs

if TYPE_CHECKING:
    from canonset.projects.node.detector import NodeDetector

_NOT_FOUND = re.compile(
    r"(?i)(?:cannot find (?:module|package|dependency)|(?:could not|failed to) (?:resolve|load)"
    r"(?: import| url| entry for package)?|preset|module|environment|plugin) [\"'`]?([\w@./-]+)"
    r"|([\w-]+): (?:command )?not found"
)
_LACKS_A_MODULE = re.compile(
    r"(?i)cannot find (?:module|package|dependency)|(?:could not|failed to) (?:resolve|load url)"
    r"|MODULE_NOT_FOUND|: not found"
)
_LACKS_OUTPUT = re.compile(
    r"(?i)failed to resolve entry|valid \"main\" entry"
    r"|(?:cannot find|ENOENT|failed to (?:resolve|load)|could not (?:resolve|locate))"
    r"[^\n]*/(?:dist|lib|build|out|cjs|esm|distribution)\b"
    r"|cannot find module '\.[./]*(?:index(?:\.js)?)?'"  # The package's own entry point.
)
_LACKS_A_BINARY = re.compile(
    r"(?i)bindings file|\.node['\"]|postinstall|install script|failed to install correctly"
    r"|native (?:build|binding|module)|did not initialize yet"
)
_NEEDS_A_NEWER_NODE = re.compile(
    r"(?i)requires node|node(?:\.js)? version|ERR_UNKNOWN_BUILTIN_MODULE|ERR_REQUIRE_ESM"
    r"|'node:\w+' does not provide|node_modules/[^\n]*\n(?:.*\n){0,5}\w*(?:Type|Syntax)Error"
    r"|(?:withResolvers|groupBy|globSync|fromAsync|markAsUncloneable|union) is not a function"
)
# The oldest release that canonset runs, and the newest that runs on every Node that it accepts.
_OLDEST = {"vitest": "^0.34.6", "jest": "^22.4.4", "mocha": "^3.5.3"}
_FOR_NODE_20 = {"vitest": 3, "vite": 6, "jest": 29, "mocha": 10, "ava": 6, "jsdom": 26}
_LATER = timedelta(days=90)


def proposed(detector: NodeDetector, failure: Failure) -> Iterator[Repair]:
    """The repairs that address what the failure says, and then those that may help anyway."""
    if failure.run:
        yield from _for_the_tests(detector, failure)
    elif detector.installs:
        yield from _for_the_install(detector, failure.text)
    if not (failure.is_fatal and detector.installs):
        return
    if detector.lock:
        note = f"Left {detector.lock.path} aside, since the tests did not run with it."
        yield Repair(replace(detector, leaves_lock=True), note)
    elif not detector.day and detector.project.days:
        day = max(detector.project.days) + _LATER
        yield Repair(replace(detector, day=day), f"Moved the day of the packages to {day}.")


def _for_the_tests(detector: NodeDetector, failure: Failure) -> Iterator[Repair]:
    text, workspace = failure.text, detector.workspace
    named = {imports.package_of(module or program) for module, program in _NOT_FOUND.findall(text)}
    lacks_a_module = bool(_LACKS_A_MODULE.search(text))
    absent = workspace.declared.keys() - detector.chosen - detector.dropped
    if detector.installs and (missing := named & absent):
        note = f"Added {', '.join(sorted(missing))}, which the tests failed to load."
        yield Repair(replace(detector, added=detector.added | missing), note)
    build = Repair(replace(detector, builds=True), "Built the project, since the tests need that.")
    can_build = not detector.build and needs.build_commands(workspace)
    lacks_our_own = lacks_a_module and any(one.name in named for one in workspace.used)
    if can_build and (_LACKS_OUTPUT.search(text) or lacks_our_own):
        yield build
    if detector.installs:
        if _LACKS_A_BINARY.search(text) and not detector.runs_scripts:
            note = "Ran the packages' install scripts, since one of them lacked its binary."
            yield Repair(replace(detector, runs_scripts=True), note)
        yield from _other_releases(detector, text)
        if (failure.is_fatal or lacks_a_module) and not detector.takes_all:
            yield Repair(replace(detector, takes_all=True), "Installed every development package.")
    if can_build and failure.is_fatal:
        yield build


def _for_the_install(detector: NodeDetector, text: str) -> Iterator[Repair]:
    kept = needs.essential(detector.workspace, detector.framework)
    errors = "\n".join(line for line in text.splitlines() if re.search(r"(?i)\berr", line))
    blamed = {
        name
        for name in detector.chosen - kept
        if re.search(rf"""[\s/'"]{re.escape(name)}(?:@|/-/|['":]|$)""", errors, re.MULTILINE)
    }
    if blamed:
        note = f"Dropped {', '.join(sorted(blamed))}, which did not install and no test imports."
        yield Repair(replace(detector, dropped=detector.dropped | blamed), note)


def _other_releases(detector: NodeDetector, text: str) -> Iterator[Repair]:
    name, declared = detector.framework, detector.workspace.declared
    if detector.releases:
        return
    if f"which runs {name}" in text and name in _OLDEST:
        note = f"Took {name} {_OLDEST[name]}, since the project's own is too old for canonset."
        yield Repair(replace(detector, releases={name: _OLDEST[name]}), note)
    elif _NEEDS_A_NEWER_NODE.search(text):
        older = {
            package: f"^{major}"
            for package, major in _FOR_NODE_20.items()
            if package in detector.chosen
            if (own := re.search(r"\d+", declared[package])) and int(own[0]) > major
        }
        if "vitest" in older:  # It would otherwise take the newest vite that it can.
            older["vite"] = f"^{_FOR_NODE_20['vite']}"
        if older:
            listed = ", ".join(f"{package} {versions}" for package, versions in older.items())
            note = f"Took {listed}, since the project's own choice needs a newer Node."
            yield Repair(replace(detector, releases=older), note)
