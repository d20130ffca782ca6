"""Rust. An environment holds the task's crates, already compiled."""

import os
import posixpath
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from canonset.environments import cache, credentials, recipes
from canonset.environments.base import SUPERVISOR, NativePlan, Requirements, Toolchain
from canonset.environments.native import bare_sandbox
from canonset.environments.programs import HostProgram, is_older, output_of, own_python
from canonset.errors import MachineError
from canonset.guest import layout
from canonset.model import lenient
from canonset.model.row import Environment
from canonset.model.tree import File, Tree, outermost, overlay

OLDEST = "1.74"  # It brought `cargo build --keep-going`.
_WANTED = f"Rust {OLDEST} or later"
_PREFIX = "/opt/rust"
_FETCHER = ("-S", "-m", f"{layout.PACKAGE}.drivers.cargo_fetch")
_CHANNEL = "channel"  # the manifest that names the toolchain, if the task asks for one
_MANIFEST = re.compile(r"(?:^|/)Cargo\.(?:toml|lock)$|^\.cargo/config(?:\.toml)?$")
_ROOT = re.compile(r"(?:^|/)(?:lib|main|build|(?:bin|tests|examples|benches)/[^/]*)\.rs$")
_STUB = File(b"fn main() {}\n")
# A run has none of rustup's variables, so it needs the real programs.
_LINK = (
    f"mkdir -p {layout.ENV}/bin && root=$(rustc --print sysroot) && "
    f'for name in cargo rustc rustdoc; do ln -sf "$root/bin/$name" {layout.ENV}/bin; done'
)


class Rust(Toolchain):
    """The toolchain of the runner cargo."""

    name = describer = "rust"
    features = frozenset({"order", "fail-fast"})
    variables = layout.CARGO_VARIABLES

    def manifests(self, trees: Sequence[Tree]) -> Tree:
        """The toolchain that the task names, and an outline of each tree that needs crates."""
        start, hidden, reference, *solutions = trees
        trees = [overlay(tree, hidden) for tree in (reference, start, *solutions)]
        files = {_CHANNEL: File(name.encode())} if (name := named_channel(trees[0])) else {}
        seen: list[Tree] = []
        root = outermost(trees[0], "Cargo.toml", hidden) or ""
        place = {".workspace": File(root.encode())} if root else {}
        for tree in (one for one in trees if f"{root}Cargo.toml" in one and needs_crates(one)):
            if (outline := {**_outline(tree), **place}) not in seen:
                files |= {f"{len(seen):03}/{path}": file for path, file in outline.items()}
                seen.append(outline)
        return files

    def native(self, requirements: Requirements) -> NativePlan:
        if requirements.packages:
            raise MachineError(
                "the toolchain rust cannot install packages. List them in Cargo.toml"
            )
        rust, python = find_rust(_channel(requirements)), own_python()
        shares = rust.shares(_PREFIX)
        folder = f"{_PREFIX if shares else rust.prefix}/bin"
        sandbox = replace(bare_sandbox(python).sharing(*shares), path=(folder,))
        fetch = ["env", f"PYTHONPATH={layout.GUEST}", python.executable, *_FETCHER, "manifests"]
        commands = [[*fetch, *_registry_settings()]] if _has_crates(requirements) else []
        fetcher = [cache.guest()[f"drivers/cargo_{name}.py"] for name in ("fetch", "build")]
        key = rust.identity, fetcher, self.variables, requirements.manifests.digest
        return NativePlan(sandbox, key, f"Rust {rust.version}", commands)

    def base_image(self, requirements: Requirements) -> str:
        return os.environ.get("CANONSET_RUST_IMAGE") or "rust:1-bookworm"

    def adoption_script(self, requirements: Requirements) -> str:
        return _LINK

    def fetch_steps(self, requirements: Requirements) -> list[str]:
        steps, folder = [], f"{layout.ENV}/manifests"
        if (channel := _channel(requirements)) and not requirements.has_own_image:
            is_there = f"rustc --version | grep -q '^rustc {channel}[ .]'"
            install = f"rustup toolchain install --profile minimal {shlex.quote(channel)}"
            choose = f"export RUSTUP_TOOLCHAIN={shlex.quote(channel)} && {_LINK}"
            steps.append(
                recipes.run_step("sh", "-c", f"{is_there} || {{ {install} && {choose}; }}")
            )
        if _has_crates(requirements):
            path = f"PATH={layout.ENV}/bin:/usr/local/bin:/usr/bin:/bin"
            # A step's text is in the image's history, and in an exported Dockerfile.
            settings = map(credentials.without, _registry_settings())
            steps += [
                f"COPY manifests {folder}",
                *recipes.become_user(layout.ENV, layout.HOME),
                f"WORKDIR {layout.GUEST}",
                recipes.run_step("env", path, SUPERVISOR, *_FETCHER, folder, *settings),
                f"RUN rm -r {folder}",
            ]
        return steps

    def check_image(self, requirements: Requirements, found: Environment) -> None:
        if is_older(found.runtime, OLDEST):
            raise MachineError(f"the image has {found.runtime}, and canonset needs {_WANTED}")


def find_rust(channel: str = "") -> HostProgram:
    """Find the default toolchain, or the one that a task's rust-toolchain file names."""
    cure = f"Install {_WANTED}, or use --sandbox docker"
    home = os.environ.get("CARGO_HOME") or Path.home() / ".cargo"
    path = os.pathsep.join([os.environ.get("PATH", ""), f"{home}/bin"])
    if not (found := shutil.which("rustc", path=path)):
        raise MachineError(f"`rustc` is not on PATH. {cure}")
    rust = _behind(found)
    if channel and not f"{rust.version}.".startswith(f"{channel}."):
        if rustup := shutil.which("rustup", path=path):
            rust = _behind(rustup, "run", channel, "rustc")
        elif channel != "stable":
            rust = rust._replace(version="")
        if not rust.version:
            cure = f"Run `rustup toolchain install {channel}`, or use --sandbox docker"
            raise MachineError(f"the task's rust-toolchain file asks for Rust {channel}. {cure}")
    if is_older(rust.version, OLDEST):
        raise MachineError(f"`rustc` is version {rust.version or 'unknown'}. {cure}")
    if not shutil.which("cargo", path=f"{rust.prefix}/bin"):
        raise MachineError(f"there is no `cargo` beside `rustc`. {cure}")
    if not shutil.which("cc", path="/usr/local/bin:/usr/bin"):
        raise MachineError("Rust links with `cc`. Install gcc under /usr, or use --sandbox docker")
    return rust


def _behind(*launcher: str) -> HostProgram:
    """Return the real compiler, which alone works in a sandbox. It has no version if it fails."""
    # rustup must neither download a toolchain, nor choose one by the folder that we are in.
    command = ("env", "-C", "/", "RUSTUP_AUTO_INSTALL=0", *launcher)
    root = output_of(*command, "--print", "sysroot")
    words = output_of(f"{root}/bin/rustc", "--version").split() if root else []
    return HostProgram(f"{root}/bin/rustc", os.path.realpath(root), "".join(words[1:2]))


def _channel(requirements: Requirements) -> str:
    return requirements.manifests.files.get(_CHANNEL, File(b"")).data.decode()


def _has_crates(requirements: Requirements) -> bool:
    return bool(requirements.manifests.files.keys() - {_CHANNEL})


def named_channel(tree: Tree) -> str:
    """Read rust-toolchain, which is TOML or a bare name. Only a plain name is passed to rustup."""
    if not (file := tree.get("rust-toolchain") or tree.get("rust-toolchain.toml")):
        return ""
    table = lenient.toml(file).get("toolchain")
    name = table.get("channel") if isinstance(table, dict) else lenient.text(file.data)
    return match[1] if (match := re.fullmatch(r"\s*(\w[\w.-]*)\s*", str(name or ""))) else ""


def needs_crates(tree: Tree) -> bool:
    """Whether any dependency lies outside the tree, which may have vendored them all."""
    settings = tree.get(".cargo/config") or tree.get(".cargo/config.toml") or File(b"")
    if re.search(rb"(?m)^\s*directory\s*=", settings.data):
        return False
    manifests = (
        lenient.toml(f) for path, f in tree.items() if posixpath.basename(path) == "Cargo.toml"
    )
    return any(
        not isinstance(dependency, dict) or dependency.keys().isdisjoint({"path", "workspace"})
        for manifest in manifests
        for dependency in _dependencies(manifest)
    )


def _dependencies(table: dict[str, Any]) -> Iterator[object]:
    for key, value in table.items():
        if isinstance(value, dict) and key != "metadata":
            yield from value.values() if key.endswith("dependencies") else _dependencies(value)


def _outline(tree: Tree) -> Tree:
    """Return the manifests, and a stub for each file that may be the root of a target."""
    files = {path: file for path, file in tree.items() if _MANIFEST.search(path)}
    named = {name for file in files.values() for name in re.findall(rb"[\w.-]+\.rs\b", file.data)}
    roots = (p for p in tree if _ROOT.search(p) or posixpath.basename(p).encode() in named)
    return files | dict.fromkeys(roots, _STUB)


def _registry_settings() -> list[str]:
    """Return the host's mirrors and its named registries, as two TOML texts without any token."""
    import tomli_w

    home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    found = next(filter(Path.is_file, (home / "config", home / "config.toml")), None)
    settings = lenient.toml(File(found.read_bytes())) if found else {}
    registries = settings.get("registries", {}).items()
    indexes = {name: {"index": one["index"]} for name, one in registries if "index" in one}
    for variable, value in os.environ.items():
        if match := re.fullmatch(r"CARGO_REGISTRIES_(\w+)_INDEX", variable):
            indexes[match[1].lower().replace("_", "-")] = {"index": value}
    tables = {"source": settings.get("source", {})}, {"registries": indexes}
    return [*map(tomli_w.dumps, tables)]
