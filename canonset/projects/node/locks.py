"""Installing from a project's lock file, through the tool that wrote it."""

import re
import shlex
from collections.abc import Collection, Iterator
from typing import NamedTuple

from canonset.model.tree import Tree
from canonset.projects.detector import text_of
from canonset.projects.node.workspace import NpmPackage, Workspace
from canonset.runners.npm_script import MANIFEST

_TOOLS = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "npm-shrinkwrap.json": "npm",
    "package-lock.json": "npm",
}
# The last release that reads each format of lock. All of them run on Node 20.
_PNPM = {"5.3": "6.35.1", "5.4": "7.33.7", "6": "8.15.9", "9": "10.18.3"}
_NEWEST_PNPM = 10
_YARN, _BERRY = "1.22.22", {"4": "2.4.2", "5": "3.8.7", "6": "3.8.7", "8": "4.9.4"}
_READ_BY_TOOLS = re.compile(
    r"\.npmrc|\.yarnrc\.yml|pnpm-workspace\.yaml|\.pnpmfile\.cjs|\.yarn/(?:plugins|releases)/.*"
    r"|(?:.*/)?\.?patches/.*\.patch"
)
_REGISTRY = "$(npm config get registry | sed 's,/$,,')"


class LockFile(NamedTuple):
    """A lock file, and the package beside it."""

    workspace: Workspace
    package: NpmPackage
    name: str

    @property
    def path(self) -> str:
        return self.package.folder + self.name

    @property
    def tool(self) -> str:
        is_berry = self.name == "yarn.lock" and "\n__metadata:" in f"\n{self._text}"
        return "berry" if is_berry else _TOOLS[self.name]

    @property
    def can_leave_out(self) -> bool:
        """Whether the tool still trusts the lock when package.json has lost some packages."""
        return self.tool != "pnpm"

    @property
    def packages(self) -> list[str]:
        """The tool, at the version that the project names, or else one that reads this lock."""
        named = re.match(r"\w+@((\d+)\.\d+\.\d+)", str(self.package.fields.get("packageManager")))
        if self.tool == "pnpm":
            if named and 7 < int(named[2]) <= _NEWEST_PNPM:
                return [f"pnpm@{named[1]}"]
            written = re.search(r"lockfileVersion: '?(5\.\d|\d+)", self._text)
            return [f"pnpm@{_PNPM.get(written[1] if written else '', _PNPM['9'])}"]
        if self.tool == "berry":
            written = re.search(r"__metadata:\s+version: (\d+)", self._text)
            fitting = _BERRY.get(written[1] if written else "", _BERRY["8"])
            return [f"@yarnpkg/cli-dist@{named[1] if named and int(named[2]) > 3 else fitting}"]
        return [f"yarn@{_YARN}"] if self.tool == "yarn" else []

    def files(self, start: Tree) -> list[str]:
        """What the install reads. Commits that agree in these files share an environment."""
        folder, workspace = self.package.folder, self.workspace
        paths = {self.path, *(one.folder + MANIFEST for one in (self.package, *workspace.members))}
        paths.update(f"{path}/{MANIFEST}" for path in workspace.paths.values())
        paths.update(workspace.paths.values())  # A path may name an archive.
        paths.update(
            path
            for path in start
            if path.startswith(folder) and _READ_BY_TOOLS.fullmatch(path.removeprefix(folder))
        )
        return sorted(paths & start.keys())

    def commands(self, unwanted: Collection[str], is_whole: bool, runs_scripts: bool) -> list[str]:
        """`is_whole` takes every member. `runs_scripts` is about the dependencies' own scripts."""
        commands = list(self._trimming(unwanted if self.can_leave_out else ()))
        if self.tool == "npm" and self.package.fields.get("workspaces"):
            commands.append("npm pkg delete --force --workspaces scripts")
        if self.tool in ("npm", "yarn"):
            # These locks name the index of whoever wrote them. Their hashes hold on any other.
            hosts = r"https\?://registry\.[a-z.]*"
            commands.append(f'sed -i "s,{hosts}/,{_REGISTRY}/," {self.name}')
        installers = {
            "npm": self._npm,
            "pnpm": self._pnpm,
            "yarn": self._yarn,
            "berry": self._berry,
        }
        commands.append(installers[self.tool]([] if is_whole else self._members, runs_scripts))
        if self.tool != "pnpm" and "patch-package" in self.package.scripts.get("postinstall", ""):
            commands.append("node_modules/.bin/patch-package || true")
        folder = self.package.folder
        return [f"cd {shlex.quote(folder)} && {one}" if folder else one for one in commands]

    def _trimming(self, unwanted: Collection[str]) -> Iterator[str]:
        """The commands that take out of each package.json what the install should not see."""
        for package in self.workspace.tested:
            keys = [f"devDependencies[{name}]" for name in package.development if name in unwanted]
            if package == self.package:
                # Its scripts need the sources, and its engines may not be this machine's.
                keys = ["scripts", "engines", "devEngines", "packageManager", *keys]
                yield f"npm pkg delete --force {shlex.join(keys)}"
            elif keys and package in self.workspace.members:
                prefix = f"--prefix={package.folder.removeprefix(self.package.folder)}"
                yield f"npm pkg delete --force {shlex.join([prefix, *keys])}"

    def _npm(self, members: list[str], runs_scripts: bool) -> str:
        words = ["npm", "ci", "--no-audit", "--no-fund", "--force"]
        words += [] if runs_scripts else ["--ignore-scripts"]
        words += [f"--workspace={folder}" for folder in members]
        command = shlex.join([*words, "--include-workspace-root"] if members else words)
        # A lock that was written without regard to peers does not say so.
        return f"{command} || {command} --legacy-peer-deps"

    def _pnpm(self, members: list[str], runs_scripts: bool) -> str:
        words = ["pnpm", "install", "--frozen-lockfile", "--config.engine-strict=false"]
        words += ["--config.dangerously-allow-all-builds" if runs_scripts else "--ignore-scripts"]
        words += [f"--filter={{{folder}}}..." for folder in [".", *members] if members]
        return shlex.join([*words, "--store-dir=/tmp/pnpm", "--reporter=append-only"])

    def _yarn(self, members: list[str], runs_scripts: bool) -> str:
        command = f"yarn install --frozen-lockfile --ignore-engines --registry {_REGISTRY}"
        return command if runs_scripts else f"{command} --ignore-scripts"

    def _berry(self, members: list[str], runs_scripts: bool) -> str:
        settings = {
            "NODE_LINKER": "node-modules",
            "ENABLE_SCRIPTS": int(runs_scripts),
            "ENABLE_GLOBAL_CACHE": 1,
            "ENABLE_IMMUTABLE_INSTALLS": 0,
            "INSTALL_STATE_PATH": "/tmp/yarn-state.gz",
            "NPM_REGISTRY_SERVER": _REGISTRY,
        }
        variables = " ".join(f"YARN_{name}={value}" for name, value in settings.items())
        major = self.packages[0].rpartition("@")[2].partition(".")[0]
        own = text_of(self.workspace.files, f"{self.package.folder}.yarnrc.yml")
        if members and (major not in ("2", "3") or "plugin-workspace-tools" in own):
            found = re.findall(r'resolution: "(.+)@workspace:(.+)"', self._text)
            names = [name for name, folder in found if folder in (".", *members)]
            return f"{variables} yarn workspaces focus {shlex.join(names)}"
        skip = " --skip-builds" if major == "2" else " --mode=skip-build"
        return f"{variables} yarn install{'' if runs_scripts else skip}"

    @property
    def _members(self) -> list[str]:
        """The members to install, or none if the tests belong to the whole workspace."""
        workspace = self.workspace
        if self.package != workspace.root or len(workspace.tested) == 1:
            return []
        used = (one.folder for one in workspace.used if one in workspace.members)
        return sorted(folder.removeprefix(self.package.folder).rstrip("/") for folder in used)

    @property
    def _text(self) -> str:
        return text_of(self.workspace.files, self.path)


def lock_of(workspace: Workspace) -> LockFile | None:
    """The nearest lock that covers the tests. Of two in one folder, `packageManager` decides."""
    for package in reversed(workspace.chain):
        names = [name for name in _TOOLS if package.folder + name in workspace.files]
        manager = str(package.fields.get("packageManager")).partition("@")[0]
        if names and package not in workspace.members:
            return LockFile(workspace, package, min(names, key=lambda n: _TOOLS[n] != manager))
        if package not in workspace.members and package.declared:
            return None  # No outer lock covers a package that is not a member.
    return None
