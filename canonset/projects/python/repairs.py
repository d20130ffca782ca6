"""Reading why a Python project's tests failed, and proposing what may cure that."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from canonset.lazy import lazy
from canonset.model import tree
from canonset.model.tree import Tree
from canonset.projects.detector import Failure, text_of
from canonset.projects.python import installing, interpreters, layout, providers, wanted
from canonset.projects.python.declaration import RUNTIME
from canonset.projects.python.installing import Level
from canonset.projects.python.lines import parsed
from canonset.projects.python.plan import Plan, Revisions

_MISSING_MODULE = re.compile(
    r"No module named '?([\w.]*\w)|cannot import name '(_?version)' from '([\w.]+)'"
)
_MISSING_FEATURE = re.compile(
    r"fixture '(\w+)' not found|Unknown (?:config option|config ini key|ini key): (\w+)"
    r"|'(\w+)' not found in `markers`|Unknown pytest\.mark\.(\w+) "
)
_MISSING_METADATA = re.compile(r"PackageNotFoundError|DistributionNotFound|No package metadata")
_TOO_NEW = re.compile(
    r"module 'collections' has no attribute|cannot import name '\w+' from 'collections'"
    r"|No module named '(?:imp|distutils|asyncore|asynchat|smtpd|cgi|imghdr|pipes|lib2to3)'"
    r"|module '(?:inspect|asyncio|time|ast|ssl|configparser|platform)' has no attribute"
    r"|object has no attribute '(?:assert(?:Equals|\w*Regexp\w*|DictContainsSubset)|isAlive)'"
    r"|an integer is required \(got type bytes\)|required field \"\w+\" missing from"
    r"|generator raised StopIteration|longintrepr\.h"
)
_TOO_OLD = re.compile(
    r"No module named '(?:tomllib|zoneinfo|graphlib|dataclasses|contextvars|importlib\.\w+)'"
    r"|cannot import name '\w+' from '(?:typing|functools|enum|datetime|itertools)'"
    r"|'(?:type|ABCMeta)' object is not subscriptable|unsupported operand type\(s\) for \|: 'type'"
    r"|future feature annotations|(?i:requires (?:a different )?python|depends on python)"
    r"|has no (?:usable )?wheels"
)
_WARNING_AS_ERROR = re.compile(r"(?m)^(?:E +)?\w*(?:Deprecation|Future|Import)Warning: ")
_PYTEST_TOO_NEW = re.compile(
    r"(?m)^(?:E +)?(?:pytest\.)?Pytest(?:RemovedIn\d+|Deprecation)Warning|PluginValidationError"
    r"|(?:module|from) '_?pytest[\w.]*'|No module named '_pytest\.|Fixture \"\w+\" called directly"
    r"|no attribute '(?:get_marker|funcargnames|getfuncargvalue)'|has been deprecated, please use"
)
# The file's path shows that the module is the project's own. Python 3.6 gives no path.
_LACKS_ITS_OWN_NAME = re.compile(
    r"(?m)cannot import name '\w+'(?: from \S+ \((?:/tmp)?/testbed/|$)"
)
_SETUP_FAILED = re.compile(r"` exited with status \d")
_HALF_A_YEAR = timedelta(days=183)


class Proposal(NamedTuple):
    """Other revisions to try, with a sentence for notes.md."""

    revisions: Revisions
    note: str


@dataclass(frozen=True)
class Symptoms:
    """A failure, with the plan that led to it."""

    plan: Plan
    failure: Failure
    is_available: Callable[[str], bool]  # Whether the sandbox can have this Python.

    def proposals(self) -> Iterator[Proposal]:
        """The cures for a cause that the failure names come first, and then the guesses."""
        seen = [self._revisions]
        for proposal in self._all():
            if proposal.revisions not in seen and self.plan.allows(proposal.revisions):
                seen.append(proposal.revisions)
                yield proposal

    def _all(self) -> Iterator[Proposal]:
        is_resolving = not self.failure.run and not _SETUP_FAILED.search(self._text)
        if is_resolving:
            yield from self._without_culprits()
        else:
            yield from self._own_parts()
            yield from self._missing_packages()
            yield from self._without_plugins()
        if _TOO_NEW.search(self._text):
            yield from self._other_python(-1, "The code uses what a later Python removed")
        if _TOO_OLD.search(self._text):
            yield from self._other_python(+1, "The code or a package needs a later Python")
        if _PYTEST_TOO_NEW.search(self._text):
            yield from self._older_pytest()
        if self.failure.is_fatal and _LACKS_ITS_OWN_NAME.search(self._text):
            yield from self._without_conftests()
        if self.failure.is_fatal:
            yield from self._guesses(is_resolving)

    def _guesses(self, is_resolving: bool) -> Iterator[Proposal]:
        revisions, run = self._revisions, self.failure.run
        if _WARNING_AS_ERROR.search(self._text) or "SyntaxError" in self._text:
            # Only code from before 3.7 can have used `async` as a name.
            is_new_syntax = "SyntaxError" in self._text and self.plan.project.days[-1].year > 2018
            step = +1 if is_new_syntax else -1
            yield from self._other_python(step, "A warning or a syntax error stopped the tests")
        if self.plan.found.locked:
            note = "Ignored the lock file, since its versions did not work."
            yield Proposal(revisions._replace(ignores_lock=True), note)
        if is_resolving or (run and "" in run.broken and not run.build_error):
            yield from self._without_unused()
        elif not run:
            yield from self._other_install()
        yield from self._other_day(self.plan.project.days[-1])
        if run:
            yield from self._installed("its tests failed without that")
        yield from self._other_python(-1, "The first choice failed")
        yield from self._other_day(self.plan.days[-1] + _HALF_A_YEAR)
        yield from self._other_python(+1, "The first choice failed")
        yield from self._other_day(self.plan.days[-1] - _HALF_A_YEAR)
        if run:
            yield from self._older_pytest()
            yield from self._without_conftests()
            yield from self._other_runner()
        yield from self._other_day(self.plan.days[-1] + 4 * _HALF_A_YEAR)

    @lazy
    def _text(self) -> str:
        return self.failure.text

    @property
    def _revisions(self) -> Revisions:
        return self.plan.revisions

    @property
    def _files(self) -> Tree:
        return self.plan.files

    @lazy
    def _missing_modules(self) -> list[str]:
        found = _MISSING_MODULE.findall(self._text)
        return list(dict.fromkeys(whole or f"{package}.{name}" for whole, name, package in found))

    # What the project itself should provide

    def _own_parts(self) -> Iterator[Proposal]:
        revisions, roots = self._revisions, ["", *self.plan.pythonpath]
        for module in self._missing_modules:
            top, _, rest = module.partition(".")
            homes = layout.homes(self._files, top)
            home = next((one for one in homes if one in roots), None)
            if home is None:
                if homes and not providers.of_module(module, self._files, self.plan.found):
                    note = f"Added {homes[0]} to pythonpath, since the tests import {top} from it."
                    yield Proposal(revisions._replace(folders=(*revisions.folders, homes[0])), note)
            elif re.fullmatch(r"(?:\w+\.)*_*(?:scm_)?version_*", rest):
                path = f"{home}/{module.replace('.', '/')}.py".lstrip("/")
                if not tree.holds(self._files, path):
                    note = f"Wrote {path}, which the project's build would generate."
                    yield Proposal(revisions._replace(version_file=path), note)
            elif rest and self.failure.is_fatal:
                yield from self._installed(f"its build may generate {module}")
        if _MISSING_METADATA.search(self._text):
            if self.plan.installation.level is Level.NOTHING and self.plan.found.name:
                note = "Wrote the project's metadata, which its code reads."
                yield Proposal(revisions._replace(level=Level.METADATA), note)
            elif self.failure.is_fatal:
                yield from self._installed("its code reads its metadata")
        absent = self.failure.run.absent if self.failure.run else ()
        for program in set(absent) & set(installing.scripts(self.plan.found)):
            yield from self._installed(f"its tests run {program}")

    def _installed(self, why: str) -> Iterator[Proposal]:
        plan = self.plan
        is_partial = plan.installation.level in (Level.NOTHING, Level.METADATA)
        is_untried = self._revisions.level is not Level.NOTHING
        if (
            is_partial
            and is_untried
            and installing.is_installable(plan.installation.files, plan.found)
        ):
            revisions = self._revisions._replace(level=Level.INSTALLED)
            yield Proposal(revisions, f"Installed the project, since {why}.")

    def _other_install(self) -> Iterator[Proposal]:
        # An extension that the change touches is never done without.
        if self.plan.installation.level is Level.INSTALLED:
            note = "Let pip fetch the build's own packages, since the pinned ones failed."
            yield Proposal(self._revisions._replace(is_isolated=True), note)
            note = "Did not install the project, since that failed."
            yield Proposal(self._revisions._replace(level=Level.NOTHING), note)

    # Packages

    def _missing_packages(self) -> Iterator[Proposal]:
        present = {canonicalize_name(one.name) for one in self.plan.requirements}
        needs: dict[str, str] = {}
        for line, why in self._needs():
            if line and (name := canonicalize_name(Requirement(line).name)) not in present:
                present.add(name)
                needs[line] = f"{name} for {why}"
        # If they cannot all be had, the first two are tried alone.
        for lines in ([*needs], *([line] for line in list(needs)[:2])) if needs else ():
            revisions = self._revisions._replace(added=(*self._revisions.added, *lines))
            yield Proposal(revisions, f"Added {', '.join(needs[line] for line in lines)}.")

    def _needs(self) -> Iterator[tuple[str, str]]:
        """Each requirement that the failure calls for, or "" if unknown, with what it provides."""
        files, found, text = self._files, self.plan.found, self._text
        for module in self._missing_modules:
            yield providers.of_module(module, files, found), f"the missing module {module}"
        features = ["".join(groups) for groups in _MISSING_FEATURE.findall(text)]
        for arguments in re.findall(r"unrecognized arguments: (.*)", text):
            features += re.findall(r"(?<!\S)--?(\w[\w-]*)", arguments)
        if re.search(r"async def functions? (?:are|is) not natively supported", text):
            features.append("asyncio")
        for name in dict.fromkeys(features):
            yield providers.of_feature(name, files, found), f'"{name}", which pytest did not know'
        for names in re.findall(r"Missing required plugins: (.*)", text):
            settings = "".join(text_of(files, name) for name in layout.PYTEST_SETTINGS)
            for plugin in parsed(names.split(", ")):
                yield str(plugin) if plugin.name in settings else "", "pytest's required_plugins"
        if "invalid command 'bdist_wheel'" in text:
            yield "wheel", "building the project"

    @lazy
    def _optional(self) -> list[str]:
        """The names of the requirements that neither the project nor the chosen tests import."""
        plan = self.plan
        modules = layout.imports(self._files, layout.loaded_by(self._files, plan.tests))
        imported = filter(None, (wanted.package_for(module, plan.found) for module in modules))
        needed = [*parsed([*plan.found.groups[RUNTIME], *self._revisions.added]), *imported]
        kept = {"pytest", *_names([*needed, *plan.installation.requirements])}
        return [name for name in _names(plan.requirements) if name not in kept]

    def _without_culprits(self) -> Iterator[Proposal]:
        words = {canonicalize_name(word) for word in re.findall(r"\w[\w.-]*\w", self._text)}
        named = [one for one in self.plan.requirements if canonicalize_name(one.name) in words]
        revisions = self._revisions
        if unused := [name for name in _names(named) if name in self._optional]:
            note = f"Left out {', '.join(unused)}, which did not install and which no test imports."
            yield Proposal(revisions._replace(dropped=revisions.dropped.union(unused)), note)
        if pinned := _names(one for one in named if one.specifier):
            note = (
                f"Allowed any version of {', '.join(pinned)}, since those stated did not install."
            )
            yield Proposal(revisions._replace(loosened=revisions.loosened.union(pinned)), note)

    def _without_plugins(self) -> Iterator[Proposal]:
        """Leave out the plugins that appear in the traceback of a pytest that did not start."""
        if not self.failure.run or "" not in self.failure.run.broken:
            return
        modules = re.findall(r"site-packages/(pytest_\w+)", self._text)
        named = set(map(canonicalize_name, modules)).intersection(_names(self.plan.requirements))
        if plugins := sorted(named):
            revisions = self._revisions._replace(dropped=self._revisions.dropped.union(plugins))
            yield Proposal(revisions, f"Left out {', '.join(plugins)}, which stopped pytest.")

    def _without_unused(self) -> Iterator[Proposal]:
        if unused := self._optional:
            revisions = self._revisions._replace(dropped=self._revisions.dropped.union(unused))
            yield Proposal(revisions, f"Left out {', '.join(unused)}, which no test imports.")

    def _older_pytest(self) -> Iterator[Proposal]:
        pins = " ".join(self.failure.recipe.environment.get("packages", ()))
        used = re.search(r"(?<!\S)pytest==(\d+)", pins)
        if used and interpreters.has_pytest(f"<{used[1]}", self.plan.python):
            note = f"Took a pytest before {used[1]}, since the tests failed on that release."
            yield Proposal(self._revisions._replace(pytest=f"<{used[1]}"), note)

    # Another Python, day or runner

    def _other_python(self, step: int, why: str) -> Iterator[Proposal]:
        """The nearest untried Python in this direction."""
        plan, tried = self.plan, self._revisions.tried | {self.plan.python}

        def distance(name: str) -> int:
            return step * (interpreters.minor(name) - interpreters.minor(plan.python))

        others = sorted(
            (n for n in plan.pythons if distance(n) > 0 and n not in tried), key=distance
        )
        if "python" not in plan.project.environment and (
            python := next(filter(self.is_available, others), None)
        ):
            revisions = self._revisions._replace(python=python, tried=tried)
            yield Proposal(revisions, f"Took Python {python} in place of {plan.python}. {why}.")

    def _other_day(self, day: date) -> Iterator[Proposal]:
        is_usable = interpreters.usable_from(self.plan.python) <= day
        if is_usable and day != self.plan.days[0] and not self._revisions.day:
            revisions = self._revisions._replace(day=day, ignores_lock=bool(self.plan.found.locked))
            yield Proposal(revisions, f"Took the packages of {day}, since the first ones failed.")

    def _without_conftests(self) -> Iterator[Proposal]:
        """A project with a runner of its own may have let its support for pytest decay."""
        hidden = self.plan.project.change.hidden
        conftests = {
            p for p in layout.loaded_by(self._files, self.plan.tests) if p.endswith("conftest.py")
        }
        uses_pytest = "pytest" in layout.imports(self._files, hidden) or conftests & hidden.keys()
        if conftests and not uses_pytest and self.failure.recipe.runner == "pytest":
            note = "Ran pytest without conftest.py, since the tests did not run with it."
            yield Proposal(self._revisions._replace(skips_conftests=True), note)

    def _other_runner(self) -> Iterator[Proposal]:
        plan, hidden = self.plan, self.plan.project.change.hidden
        imported = layout.imports(self._files, hidden)
        has_ids = any("::" in entry for entry in plan.tests)
        is_plain = "unittest" in imported and "pytest" not in imported and not has_ids
        if self.failure.recipe.runner == "pytest" and is_plain:
            note = "Ran the tests with unittest, since they failed under pytest."
            yield Proposal(self._revisions._replace(uses_unittest=True), note)


def _names(requirements: Iterable[Requirement]) -> list[str]:
    return sorted({canonicalize_name(one.name) for one in requirements})
