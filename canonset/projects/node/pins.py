"""Resolving npm packages to the exact versions that were current on a given day."""

import json
from collections.abc import Mapping
from datetime import date

from canonset.environments.base import Requirements
from canonset.projects.resolving import end_of, resolve
from canonset.runtime import Runtime
from canonset.toolchains.node import Node


def pins_of(
    runtime: Runtime, requirements: Mapping[str, str], lock: str, day: date | None
) -> list[str]:
    command = ["npm", "install", "--package-lock-only", "--ignore-scripts", "--legacy-peer-deps"]
    command += ["--no-audit", "--no-fund", "--no-update-notifier", "--lockfile-version=3"]
    command += [f"--before={end_of(day)}"] if day else []
    files = {"package.json": json.dumps({"dependencies": requirements})}
    files |= {"package-lock.json": lock} if lock else {}
    resolved = json.loads(
        resolve(runtime, Requirements(Node()), command, files, "package-lock.json")
    )
    pins = []
    for path, package in resolved["packages"].items():
        name = path.removeprefix("node_modules/")
        # Nested packages are second versions of a name, and optional ones vary with the machine.
        if name and "node_modules/" not in name and not package.get("optional"):
            alias = f"npm:{package['name']}@" if package.get("name", name) != name else ""
            pins.append(f"{name}@{alias}{package['version']}")
    return pins
