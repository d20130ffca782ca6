"""Choosing the development packages that a project's tests need, and whether to build it."""

import json
import posixpath
import re
import shlex
from collections.abc import Sequence

from canonset.model import tree
from canonset.projects.changes import is_test
from canonset.projects.detector import text_of
from canonset.projects.node import imports, suites
from canonset.projects.node.workspace import NpmPackage, Workspace
from canonset.runners.frameworks import config_of

_SETTINGS = re.compile(
    r"(?:^|/)(?:\.?(?:vite|vitest|jest|babel|postcss|ava|mocha|swc|tap)(?:rc[^/]*|[.-][^/]*)"
    r"|tsconfig[^/]*\.json)$"
)
_SETTINGS_KEYS = ("jest", "babel", "mocha", "ava", "tap", "postcss")
_TOOLING = re.compile(
    r"(?:^|/)(?:\.|docs?/|website/|examples?/|bench|scripts/|playground/)|^build/"
    r"|(?:^|/)(?:[^/]*\.conf(?:ig)?|[Gg](?:ulp|runt)file)\.\w+$"
)
# Packages that a framework may load although no file names them.
_BABEL = r"@babel/(?!eslint|cli).*|babel-(?!eslint|cli|loader).*|core-js"
_TYPESCRIPT = r"typescript|tslib|ts-node|tsx|@swc(?:-node)?/.*|@types/.*"
_LOADED_BY = {
    "vitest": re.compile(r"vite|jsdom|happy-dom|@edge-runtime/vm|tslib|sass"),
    "jest": re.compile(rf"jest-.*|.*-jest|{_BABEL}|{_TYPESCRIPT}"),
    "mocha": re.compile(rf"{_BABEL}|{_TYPESCRIPT}"),
    "ava": re.compile(rf"@ava/.*|{_TYPESCRIPT}"),
}
# Tools that take no part in a build or in a run of the tests.
_BYSTANDER = re.compile(
    r".*(?:eslint|prettier|stylelint|commitlint|semantic-release|size-limit|storybook|karma).*"
    r"|xo|standard|tsd|tslint|oxlint|knip|husky|lint-staged|np|release-it|typedoc.*|vitepress"
    r"|@(?:biomejs|changesets|arethetypeswrong)/.*|c8|nyc|coveralls|codecov|cypress|borp"
)
_OUTPUT = re.compile(r"(?:^|/)(?:dist|lib|build|out|cjs|esm|distribution)(?:[/-]|$)")
_BUILD_SCRIPTS = ("build", "compile", "build:lib", "bundle", "prepack", "prepare", "pretest")


def imported_by_tests(workspace: Workspace) -> set[str]:
    """The packages that the chosen tests import, themselves or through the tree's other files."""
    files = workspace.files
    scripts = imports.reached(files, list(workspace.tests))
    return {imports.package_of(one) for s in scripts for one in imports.specifiers(files[s].data)}


def essential(workspace: Workspace, framework: str) -> set[str]:
    """The packages without which the chosen tests plainly cannot run."""
    required = (name for package in workspace.used for name in package.required)
    return {framework, *required, *imported_by_tests(workspace)}


def reachable(workspace: Workspace, framework: str, command: str) -> set[str]:
    """The declared packages that the code, any test, their settings or the command can reach."""
    files, folders = workspace.files, tuple(one.folder for one in workspace.used)
    others = tuple(one.folder for one in workspace.members if one not in workspace.used)
    paths = [path for path in files if path.startswith(folders) and not path.startswith(others)]
    settings = [path for path in paths if _SETTINGS.search(path) or path == config_of(files)]
    code = [
        path
        for path in paths
        if not imports.TYPE_TEST.search(path) and (is_test(path) or not _TOOLING.search(path))
    ]
    scripts = imports.reached(files, [*settings, *code])
    names = {imports.package_of(one) for s in scripts for one in imports.specifiers(files[s].data)}
    texts = [command, *(text_of(files, path) for path in settings)]
    texts += [json.dumps(one.fields.get(key)) for one in workspace.tested for key in _SETTINGS_KEYS]
    words = [word for one in workspace.tested for word in suites.script_words(one)]
    names.update(suites.words_of(" ".join(texts)), [framework])
    names.update(word for word in words if command or not _BYSTANDER.fullmatch(word))
    names.update(name for package in workspace.used for name in package.required)
    is_loaded = _LOADED_BY.get(framework, re.compile("tsx")).fullmatch
    return {name for name in workspace.declared if name in names or is_loaded(name)}


def for_building(workspace: Workspace) -> set[str]:
    """The declared packages that a build may use."""
    words = {word for one in workspace.used for word in suites.script_words(one, "build")}
    return {name for name in workspace.declared if name in words or not _BYSTANDER.fullmatch(name)}


def imports_unbuilt(workspace: Workspace) -> bool:
    """Whether a test imports, by a relative path, compiled output that the tree does not have."""
    files, entries = workspace.files, {}
    for package in workspace.used:
        main = posixpath.normpath(f"{package.folder}{package.fields.get('main', '.')}")
        entries[posixpath.normpath(package.folder)] = main
    scripts = filter(is_test, imports.reached(files, list(workspace.tests)))
    targets = {entries.get(one, one) for path in scripts for one in imports.targets(files, path)}
    return any(
        not imports.file_at(files, target)
        and not tree.holds(files, target[: found.end()].rstrip("/"))
        for target in targets
        if (found := _OUTPUT.search(target))
    )


def build_commands(workspace: Workspace) -> list[str]:
    """Build each member that the tests use, or else the root, which may build them all."""
    members = [one for one in workspace.used if one != workspace.root]
    return _builds(members) or _builds([workspace.root])


def _builds(packages: Sequence[NpmPackage]) -> list[str]:
    commands = []
    for package in packages:
        if script := next((name for name in _BUILD_SCRIPTS if name in package.scripts), ""):
            enter = f"cd {shlex.quote(package.folder)} && " if package.folder else ""
            commands.append(f"{enter}npm run {script}")
    return commands
