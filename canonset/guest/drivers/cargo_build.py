"""Asks Cargo for a workspace's test targets, and compiles them."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from typing import Sequence

from .. import layout
from ..protocol import JsonObject

STORE = f"{layout.ENV}/cargo"  # The environment's crates, their settings, and what they compile to.
HOME, TARGET = layout.CARGO_HOME, layout.CARGO_TARGET
SETTINGS = f"{HOME}/config.toml"
# Unlike `cargo test`, `cargo build` can go on after a target fails to compile.
BUILD = ("build", "--workspace", "--profile", "test", "--keep-going")
VARIABLES = layout.CARGO_VARIABLES
_MB_FOR_A_COMPILER = 512
_NAMED_KINDS = ("bin", "test", "example", "bench")


class BuildError(Exception):
    """Cargo cannot read the workspace."""


class Target:
    """A library, a binary or an integration test, which compiles to one program of tests."""

    def __init__(self, package: JsonObject, target: JsonObject) -> None:
        self.package, self.name = package, target["name"]
        self.kind = target["kind"][0] if target["kind"][0] in _NAMED_KINDS else "lib"
        self.root = os.path.relpath(target["src_path"], layout.TREE)
        self.folder = os.path.dirname(package["manifest_path"])
        self.needs = set(target.get("required-features", ()))
        manifest = os.path.relpath(package["manifest_path"], layout.TREE)
        self.key = [manifest, self.kind, "" if self.kind == "lib" else self.name]
        # `Build.compile` sets these.
        self.executable = self.error = ""
        self.variables: dict[str, str] = {}

    @property
    def has_features(self) -> bool:
        """Whether the package's default features are enough to build it."""
        enabled, waiting = set(), ["default"]
        while waiting:
            feature = waiting.pop()
            if feature not in enabled:
                enabled.add(feature)
                waiting += self.package["features"].get(feature, ())
        return self.needs <= enabled


class Build:
    """One run's build. It starts from a copy of the compiled dependencies, which it may change."""

    def __init__(self, root: str, configured: JsonObject, memory_mb: int) -> None:
        jobs = max(1, min(len(os.sched_getaffinity(0)), memory_mb // _MB_FOR_A_COMPILER))
        self._variables = {**os.environ, **VARIABLES, "CARGO_BUILD_JOBS": str(jobs)}
        self._root, self._configured = root, configured
        self._program = ["cargo"]
        if restore_home():
            self._program += ["--config", SETTINGS]  # This outranks a mirror that the tree names.
        described, errors = self._cargo("metadata", "--no-deps", "--format-version", "1")
        if not described:
            raise BuildError(_first_error(errors))
        self.targets = [
            Target(package, target)
            for package in described[0]["packages"]
            for target in package["targets"]
            if target["test"]
        ]

    def compile(self, targets: Sequence[Target]) -> None:
        """Give each target its program, or the reason why it has none."""
        if not targets:
            return
        command = [*BUILD, "--tests"]
        if all(target.kind == "test" and not target.needs for target in targets):
            command[-1:] = sorted({f"--test={target.name}" for target in targets})
        messages, errors = self._cargo(*command, "--message-format", "json")
        programs, reasons = {}, _compile_errors(messages)
        for message in messages:
            if message.get("executable") and message["profile"]["test"]:
                programs[_identity(message)] = message["executable"]
        # A target with no error of its own was held up by the library that it needs.
        shared = [reason for (_, kind), reason in reasons.items() if kind != "test"]
        for target in targets:
            identity = target.root, target.kind
            target.executable = programs.get(identity, "")
            if target.executable:
                target.variables = self._variables_of(target, messages)
            elif target.has_features:
                target.error = reasons.get(identity) or next(iter(shared), _first_error(errors))

    def _cargo(self, *words: str) -> tuple[list[JsonObject], str]:
        pipe = subprocess.PIPE
        done = subprocess.run(
            [*self._program, *words], cwd=self._root, env=self._variables, stdout=pipe, stderr=pipe
        )
        errors = done.stderr.decode(errors="replace")
        print(errors, end="", file=sys.stderr, flush=True)
        messages = []
        for line in done.stdout.splitlines():
            if line.startswith((b'{"reason":', b'{"packages":')):  # A macro may print here too.
                messages.append(json.loads(line.decode(errors="replace")))
        return messages, errors

    def _variables_of(self, target: Target, messages: list[JsonObject]) -> dict[str, str]:
        """Return the variables that `cargo test` gives a test."""
        package, variables = target.package, dict(self._variables)
        for name, setting in self._configured.items():
            setting = setting if isinstance(setting, dict) else {"value": setting}
            if setting.get("force") or name not in variables:
                base = layout.TREE if setting.get("relative") else ""
                variables[name] = os.path.join(base, str(setting.get("value", "")))
        cargo = shutil.which("cargo") or "cargo"
        variables.update(CARGO=cargo, CARGO_MANIFEST_DIR=target.folder)
        variables["CARGO_MANIFEST_PATH"] = package["manifest_path"]
        for key in ("name", "version", "description", "homepage", "repository", "license"):
            variables[f"CARGO_PKG_{key.upper()}"] = package.get(key) or ""
        libraries = [os.path.dirname(target.executable)]
        for message in messages:
            is_own = message.get("package_id") == package["id"]
            if message["reason"] == "build-script-executed":
                libraries += [path.rpartition("=")[2] for path in message["linked_paths"]]
                if is_own:
                    variables.update(message["env"], OUT_DIR=message["out_dir"])
            elif is_own and message.get("executable") and not message["profile"]["test"]:
                variables[f"CARGO_BIN_EXE_{message['target']['name']}"] = message["executable"]
        if any("proc-macro" in one["kind"] for one in package["targets"]):
            # Its tests load the standard library dynamically.
            found = subprocess.check_output(["rustc", "--print", "target-libdir"])
            libraries.append(os.fsdecode(found).strip())
        libraries += filter(None, [variables.get("LD_LIBRARY_PATH")])
        return {**variables, "LD_LIBRARY_PATH": ":".join(libraries)}


def restore_home() -> bool:
    """Give Cargo a copy of the environment's crates, and return whether it has any."""
    shutil.rmtree(HOME, ignore_errors=True)
    if not os.path.isdir(f"{STORE}/home"):
        return False
    shutil.copytree(f"{STORE}/home", HOME, symlinks=True)
    return True


def _identity(message: JsonObject) -> tuple[str, str]:
    kind = message["target"]["kind"][0]
    root = os.path.relpath(message["target"]["src_path"], layout.TREE)
    return root, kind if kind in _NAMED_KINDS else "lib"


def _compile_errors(messages: list[JsonObject]) -> dict[tuple[str, str], str]:
    """Print the compiler's errors, and return the first of each target."""
    first: dict[tuple[str, str], str] = {}
    for message in messages:
        if message["reason"] == "compiler-message" and message["message"]["level"] == "error":
            error = message["message"]
            print(error["rendered"], end="", file=sys.stderr, flush=True)
            places = [
                f"{s['file_name']}:{s['line_start']}: " for s in error["spans"] if s["is_primary"]
            ]
            first.setdefault(_identity(message), "".join(places[:1]) + error["message"])
    return first


def _first_error(errors: str) -> str:
    return " ".join(errors[max(0, errors.find("error")) :].split()) or "cargo built nothing"
