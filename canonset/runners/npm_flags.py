"""The command lines of Node and its test runners: which flags take values, and which fight ours."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

_LOADS = re.compile(
    "r|require|import|(?:experimental)?loader|c|config|workspace|setupfiles.*|global(?:setup"
    "|teardown)|env|(?:test)?environment|preset|(?:snapshot)?resolver|snapshotserializers|filter"
    "|file|opts|package"
)
_COMPILERS = re.compile(r"(?:tsx|tsm|ts-node|esbuild-register|@swc-node|@esbuild-kit|jiti)(?:/|$)")


class Flag(NamedTuple):
    """A flag, and the values that follow it."""

    name: str
    values: Sequence[str] = ()

    @property
    def key(self) -> str:
        """The name in one spelling: --no-watch-all and --watchAll both give "watchall"."""
        return re.sub("^--no-|-", "", self.name).lower()

    @property
    def loads(self) -> bool:
        return bool(_LOADS.fullmatch(self.key))

    @property
    def is_config(self) -> bool:
        is_named = self.key in ("c", "config") and not self.name.startswith("--no-")
        return is_named and not "".join(self.values).startswith("{")

    @property
    def words(self) -> list[str]:
        name = {"-r": "--require", "-C": "--conditions"}.get(self.name, self.name)
        return [f"{name}={value}" for value in self.values] or [name]


class Dialect(NamedTuple):
    """One program's flags. The patterns are for `Flag.key`."""

    left_out: str
    takes_a_value: str
    takes_a_list: str = "(?!)"
    ends_at_a_file: bool = False  # Later flags belong to the script that the program runs.
    long_names: Mapping[str, str] = {}  # for short flags that `Flag.key` would confuse
    needs_compilers: bool = False  # Whether TypeScript is left to the project's own loader.

    def read(self, words: Sequence[str]) -> list[Flag]:
        """Return the flags to pass on. A TypeScript loader is left out unless it is needed."""
        return [
            flag
            for flag in self.read_all(words)
            if not re.fullmatch(self.left_out, flag.key)
            if self.needs_compilers or not (flag.loads and any(map(_COMPILERS.match, flag.values)))
        ]

    def read_all(self, words: Sequence[str]) -> Iterator[Flag]:
        """Yield every flag."""
        return (part for part in self._parse(words) if isinstance(part, Flag))

    def operands(self, words: Sequence[str]) -> list[str]:
        """Return the words that choose test files."""
        return [part for part in self._parse(words) if isinstance(part, str)]

    def _parse(self, words: Sequence[str]) -> Iterator[Flag | str]:
        rest = deque(words)
        while rest and (word := rest.popleft()) != "--":
            if not word.startswith("-"):
                if self.ends_at_a_file:
                    return
                yield word
                continue
            name, equals, value = word.partition("=")
            name = self.long_names.get(name, name)
            values = [value] if equals else []
            while rest and not rest[0].startswith("-") and self._takes(Flag(name, values), rest[0]):
                values.append(rest.popleft())
            yield Flag(name, values)

    def _takes(self, flag: Flag, word: str) -> bool:
        """Whether the next word is one more value of this flag."""
        if flag.name.startswith("--no-"):
            return False
        if re.fullmatch(self.takes_a_list, flag.key):
            return True
        wants_one = word in ("true", "false") or re.fullmatch(self.takes_a_value, flag.key)
        return bool(wants_one) and not flag.values


# These watch, stop early, retry, report, measure coverage, rewrite snapshots, spread or shuffle
# the tests, or run only some of them.
_FIGHT_OURS = (
    "w|watch.*|b|bail|retry.*|reporters?|json|outputfile.*|silent|colors?|(?:collect)?coverage.*"
    "|u|update(?:snapshot)?|(?:max|min)(?:workers|concurrency)|shard|changed.*|t|testnamepattern"
    "|passwithnotests|inspect.*"
)
DIALECTS = {
    "node": Dialect(
        left_out="test(?!forceexit).*|watch.*|inspect.*|envfile.*|e|eval|p|print|check"
        "|experimental(?:testcoverage|testisolation|striptypes|transformtypes|permission)"
        "|permission|allow.*|tsconfig|cache",
        takes_a_value="r|require|import|(?:experimental)?loader|c|conditions|envfile.*"
        "|disablewarning|unhandledrejections|inputtype|icudatadir|dnsresultorder"
        "|tsconfig|test(?:reporter.*|.*pattern|concurrency|timeout|shard|isolation|coverage.*)",
        ends_at_a_file=True,
    ),
    "jest": Dialect(
        left_out=f"{_FIGHT_OURS}|ci|i|runinband|workerthreads|o|onlychanged|f|onlyfailures"
        "|lastcommit|findrelatedtests|runtestsbypath|testpathpatterns?|randomize|seed|runner"
        "|test(?:runner|sequencer|resultsprocessor|failureexitcode)|listtests|showconfig"
        "|clearcache|notify.*",
        takes_a_value="c|config|env|testenvironment(?:options)?|global(?:s|setup|teardown)|filter"
        "|preset|(?:snapshot)?resolver|rootdir|testtimeout|timers|testurl|transform|haste"
        "|modulenamemapper|cachedirectory|prettierpath|openhandlestimeout|workeridlememorylimit",
        takes_a_list="setupfiles.*|roots|(?:select|ignore)?projects|testmatch|testregex|.*patterns"
        "|module(?:directories|fileextensions|paths)|snapshotserializers",
    ),
    "mocha": Dialect(
        left_out="watch.*|bail|retries|reporter.*|colors?|growl|parallel|jobs|f?grep|invert"
        "|forbid.*|dryrun|failzero|failhookaffectedtests|passonfailingtestsuite|inspect.*|debug.*",
        takes_a_value="require|file|config|opts|package|ui|timeouts?|slow|retries|reporter.*|jobs"
        "|f?grep|spec|extension|ignore|exclude|globals?|compilers|nodeoption|import"
        "|(?:experimental)?loader|watch(?:files|ignore|extensions)",
        long_names={
            "-A": "--async-only",
            "-b": "--bail",
            "-c": "--colors",
            "-C": "--no-colors",
            "-d": "--debug",
            "-f": "--fgrep",
            "-g": "--grep",
            "-G": "--growl",
            "-i": "--invert",
            "-j": "--jobs",
            "-n": "--node-option",
            "-O": "--reporter-options",
            "-p": "--parallel",
            "-r": "--require",
            "-R": "--reporter",
            "-s": "--slow",
            "-S": "--sort",
            "-t": "--timeout",
            "-u": "--ui",
            "-w": "--watch",
        },
        needs_compilers=True,
    ),
    "vitest": Dialect(
        left_out=f"{_FIGHT_OURS}|run|ui|open|api.*|standalone|typecheck.*|allowonly|r"
        r"|fileparallelism|mergereports|sequence\.(?:shuffle.*|seed|concurrent)",
        takes_a_value=r"c|config(?:loader)?|root|dir|mode|environment|pool|project|workspace"
        r"|exclude|.*timeout|.*threshold|execargv|.*\.(?:name|provider|hooks|setupfiles)",
    ),
}
