"""The detector of Rust projects."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import tomli_w

from canonset.environments.programs import is_older
from canonset.errors import MalformedError
from canonset.lazy import lazy
from canonset.model import lenient, tree
from canonset.model.tree import File, Tree
from canonset.projects.detector import Detector, Failure, Recipe, Repair
from canonset.projects.rust import features, manifests
from canonset.projects.rust.manifests import Table, part, strings
from canonset.runners import cargo_manifest, rust_source
from canonset.runners.cargo_manifest import NAME
from canonset.runners.rust_modules import Modules, tests_in
from canonset.runtime import Runtime
from canonset.toolchains import rust

_DENIED_LINT = re.compile(r"`#\[(?:deny|forbid)\(|`-[DF] [\w-]+`|lint level is defined here")
_GATED = re.compile(r"gated behind the `([^`]+)` feature")
_TOO_NEW = re.compile(r"requires rustc \d")
_FIXTURE = re.compile(r"(?:^|/)(?:tests|testdata|fixtures|fuzz|vendor)/")
_CAP_LINTS = "--cap-lints=warn"


@dataclass(frozen=True)
class RustDetector(Detector):
    """Chooses the workspace, its targets and its features. Edited manifests go into hidden/."""

    uses_features: bool = True
    more_features: frozenset[tuple[str, str]] = frozenset()  # as `features.needed` gives them
    caps_lints: bool = False
    ignores_rust_version: bool = False
    prunes_crates: bool = False

    sources = re.compile(r"\.rs$")
    has_offline_repairs = True

    def outline(self) -> Recipe:
        hidden, notes = self._edited_files(), []
        if names := sorted({name for _, name in self._features}):
            notes.append(f"The change's tests need the features {', '.join(names)}.")
        channel = rust.named_channel(self._files)
        if channel[:1].isdigit() and is_older(channel, rust.OLDEST):
            path = "rust-toolchain" if "rust-toolchain" in self._files else "rust-toolchain.toml"
            hidden[path] = File(b'[toolchain]\nprofile = "minimal"\n')
            notes.append(f"Rust {channel} is too old for canonset, so hidden/{path} names none.")
        workspace = {path: self._files[path] for path in self._manifests()} | hidden
        if f"{self._root}Cargo.lock" not in self._files and rust.needs_crates(workspace):
            notes.append("The project has no Cargo.lock, so it gets the latest crates that fit.")
        tests = self.tests or ([self._root.rstrip("/")] if self._root else [])
        return Recipe("cargo", self.project.environment, tests, notes=notes, hidden=hidden)

    def recipe(self, runtime: Runtime) -> Recipe:
        if f"{self._root}{NAME}" not in self._files and not self.project.command:
            raise MalformedError(
                f"no {NAME} lies above its tests. Give --command and --reports to run them"
            )
        return self.outline()

    def changed_tests(self) -> list[str]:
        """The changed modules. A helper stands for its targets, and data for its crate."""
        hidden, entries = self.project.change.hidden, []
        for module, path in Modules(self._files).paths.items():
            if path in hidden:
                has_tests = any(tests_in(rust_source.parse(hidden[path].data)))
                entries.append(path if has_tests else module.partition("::")[0])
        crates = filter(None, (manifests.nearest(path, self._files) for path in hidden))
        entries = entries or [crate.removesuffix(NAME).rstrip("/") or "." for crate in crates]
        return list(dict.fromkeys(entries))

    def repairs(self, failure: Failure, runtime: Runtime) -> Iterator[Repair]:
        text = failure.text
        if _DENIED_LINT.search(text) and not self.caps_lints:
            note = "The project denies lints that this compiler raises, so they are only warnings."
            yield Repair(replace(self, caps_lints=True), note)
        if _TOO_NEW.search(text) and not self.ignores_rust_version:
            note = "Dropped `rust-version`, and let Cargo prefer crates that suit this compiler."
            yield Repair(replace(self, ignores_rust_version=True), note)
        gated = {
            (path, name)
            for path, manifest in self._manifests().items()
            for name in manifests.features(manifest).intersection(_GATED.findall(text))
        }
        if failure.is_fatal and (more := gated - self._features):
            note = f"Turned on the features {', '.join(sorted({name for _, name in more}))}."
            yield Repair(replace(self, more_features=self.more_features | more), note)
        if failure.is_fatal and not self.prunes_crates and (unused := self._unused()):
            note = (
                f"Left out the crates that no test uses: {', '.join(unused)}. "
                f"The {NAME} in start/ still names them, so `cargo` may fail in an agent's shell."
            )
            yield Repair(replace(self, prunes_crates=True), note)
        if failure.is_fatal and failure.run and self.uses_features and self._features:
            note = "Kept to the default features, since the tests fail with the others."
            yield Repair(replace(self, uses_features=False), note)

    @lazy
    def _files(self) -> dict[str, File]:
        return dict(self.project.change.solved)

    @lazy
    def _root(self) -> str:
        """The workspace's folder, which is "" or ends with a slash."""
        return tree.outermost(self._files, NAME, self.project.change.hidden) or ""

    @lazy
    def _features(self) -> set[tuple[str, str]]:
        is_ours = self.uses_features and not self.project.command
        return {*self.more_features, *(features.needed(self.project.change) if is_ours else ())}

    def _manifests(self) -> dict[str, Table]:
        """The workspace's manifests by path, with the features turned on that its tests need."""
        found = {
            folder + NAME: manifest
            for folder, manifest in cargo_manifest.manifests(self._files).items()
            if folder.startswith(self._root) and not _FIXTURE.search(folder[len(self._root) :])
        }
        for path, manifest in found.items():
            if names := sorted(name for owner, name in self._features if owner == path):
                manifests.enable(manifest, names)
        return found

    def _unused(self) -> list[str]:
        each = (manifests.unused(one, path, self._files) for path, one in self._manifests().items())
        return sorted(set().union(*each))

    def _edited_files(self) -> dict[str, File]:
        tables = self._manifests()
        for path, manifest in tables.items():
            if self.prunes_crates and (unused := manifests.unused(manifest, path, self._files)):
                manifests.remove(manifest, unused)
            if self.ignores_rust_version:
                part(manifest, "package").pop("rust-version", None)
        path = ".cargo/config" if ".cargo/config" in self._files else ".cargo/config.toml"
        tables[path] = self._edited_settings(lenient.toml(self._files.get(path)))
        return _changed(tables, self._files)

    def _edited_settings(self, settings: Table) -> Table:
        if self.ignores_rust_version:
            settings["resolver"] = {"incompatible-rust-versions": "fallback"}
        if self.caps_lints:
            settings["build"] = part(settings, "build")
            # A target's flags, where it has any, replace the general ones.
            targets = (part(settings["target"], name) for name in part(settings, "target"))
            for table in (settings["build"], *(one for one in targets if "rustflags" in one)):
                flags = table.get("rustflags")
                words = flags.split() if isinstance(flags, str) else strings(flags)
                table["rustflags"] = [*words, _CAP_LINTS]
        return settings


def _changed(tables: dict[str, Table], files: Tree) -> dict[str, File]:
    edited = {path: one for path, one in tables.items() if one != lenient.toml(files.get(path))}
    return {path: File(tomli_w.dumps(table).encode()) for path, table in edited.items()}
