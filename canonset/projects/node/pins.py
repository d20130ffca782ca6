"""Resolving npm packages to the exact versions that were current on a given day."""

import json
import re
import shlex
from collections.abc import Mapping
from datetime import date
from typing import Any, NamedTuple

from canonset.environments.base import Requirements
from canonset.errors import InstallError
from canonset.projects.node.workspace import Workspace, table
from canonset.projects.resolving import end_of, resolve
from canonset.runtime import Runtime
from canonset.toolchains.node import Node

_NAME = re.compile(r"(?:\*\*/)?((?:@[\w.-]+/)?[\w.-]+)")


class Wanted(NamedTuple):
    """The packages to resolve, with the project's rules for doing so."""

    dependencies: Mapping[str, str]
    overrides: Mapping[str, Any] = {}
    ignores_peers: bool = False
    runs_scripts: bool = False
    lock: str = ""  # The text of a package-lock.json, whose versions are kept where they fit.

    def environment(self, runtime: Runtime, day: date | None) -> dict[str, list[str]]:
        """The keys of [environment] that install the packages. Raises InstallError."""
        try:
            resolved = self._resolved(runtime, day)
        except InstallError as error:
            if self.ignores_peers or "ERESOLVE" not in error.output:
                raise
            return self._replace(ignores_peers=True).environment(runtime, day)
        pins = pins_in(resolved)
        needed = (one for one in resolved.values() if not one.get("optional"))
        skips_scripts = not self.runs_scripts and any(one.get("hasInstallScript") for one in needed)
        if not (self.overrides or self.ignores_peers or skips_scripts):
            return {"packages": [f"{name}@{version}" for name, version in pins.items()]}
        # `packages` has no way to say these things, so npm gets a package.json of our own.
        direct = {name: pins.get(name, versions) for name, versions in self.dependencies.items()}
        manifest = shlex.quote(self._replace(dependencies=direct)._manifest)
        words = [*self._command(day), "--no-package-lock"]
        install = shlex.join(words if self.runs_scripts else [*words, "--ignore-scripts"])
        return {"setup": [f"printf %s {manifest} > package.json", install, "rm package.json"]}

    def _resolved(self, runtime: Runtime, day: date | None) -> dict[str, Any]:
        command = [*self._command(day), "--package-lock-only", "--ignore-scripts"]
        command += ["--lockfile-version=3"]
        files = {"package.json": self._manifest}
        files |= {"package-lock.json": self.lock} if self.lock else {}
        lock = resolve(runtime, Requirements(Node()), command, files, "package-lock.json")
        return dict(json.loads(lock)["packages"])

    def _command(self, day: date | None) -> list[str]:
        command = ["npm", "install", "--no-audit", "--no-fund", "--no-update-notifier"]
        command += ["--legacy-peer-deps"] if self.ignores_peers else []
        return [*command, f"--before={end_of(day)}"] if day else command

    @property
    def _manifest(self) -> str:
        # npm refuses an override that differs from a direct dependency.
        same = {name: f"${name}" for name in self.dependencies if name in self.overrides}
        overrides = {"overrides": {**self.overrides, **same}} if self.overrides else {}
        return json.dumps({"dependencies": self.dependencies, **overrides})


def pins_in(resolved: Mapping[str, Any]) -> dict[str, str]:
    """The versions in the `packages` of a package-lock.json, for those that come from the index."""
    pins = {}
    for path, package in resolved.items():
        name = path.removeprefix("node_modules/")
        is_from_the_index = "/-/" in package.get("resolved", "/-/") and not package.get("link")
        # Nested packages are second versions of a name, and optional ones vary with the machine.
        is_plain = name != path and "node_modules/" not in name and not package.get("optional")
        if is_plain and is_from_the_index:
            alias = f"npm:{package['name']}@" if package.get("name", name) != name else ""
            pins[name] = alias + package["version"]
    return pins


def overrides_of(workspace: Workspace) -> dict[str, Any]:
    """npm's overrides, and those of yarn and pnpm that hold for every copy of a package."""
    fields = workspace.root.fields
    others = table(fields, "resolutions") | table(fields, "pnpm", "overrides")
    others |= table(workspace.pnpm_settings, "overrides")
    overrides = {plain[1]: one for key, one in others.items() if (plain := _NAME.fullmatch(key))}
    own = fields.get("overrides")
    found: dict[str, Any] = {}
    for name, value in (overrides | (own if isinstance(own, dict) else {})).items():
        if isinstance(value, str) and value.startswith("$"):
            value = workspace.declared.get(value[1:], "-")
        if isinstance(value, dict) or (
            value != "-" and workspace.is_on_the_index(name, str(value))
        ):
            found[name] = value
    return found
