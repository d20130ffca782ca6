"""The command lines of Node, vitest and jest: which flags take values, and which fight ours."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_LOADS = re.compile(
    "r|require|import|(?:experimental)?loader|c|config|workspace|setupfiles.*|global(?:setup"
    "|teardown)|env|(?:test)?environment|preset|(?:snapshot)?resolver|snapshotserializers|filter"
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
        return self.key in ("c", "config") and not "".join(self.values).startswith("{")

    @property
    def words(self) -> list[str]:
        name = {"-r": "--require", "-C": "--conditions"}.get(self.name, self.name)
        return [f"{name}={value}" for value in self.values] or [name]


class Dialect(NamedTuple):
    """One program's flags. Each field is a pattern for `Flag.key`."""

    left_out: str
    takes_a_value: str
    takes_a_list: str = "(?!)"

    def read(self, words: Sequence[str]) -> list[Flag]:
        """Return the flags to pass on. TypeScript loaders are left out, since we bring our own."""
        return [
            flag
            for flag in self.read_all(words)
            if not re.fullmatch(self.left_out, flag.key)
            if not (flag.loads and any(map(_COMPILERS.match, flag.values)))
        ]

    def read_all(self, words: Sequence[str]) -> Iterator[Flag]:
        """Yield every flag. The other words choose test files, which is the task's job."""
        starts = [at for at, word in enumerate(words) if word.startswith("-")]
        for at, start in enumerate(starts):
            name, equals, value = words[start].partition("=")
            following = words[start + 1 : starts[at + 1] if at + 1 < len(starts) else None]
            values, key = [value, *following] if equals else following, Flag(name).key
            if not key:
                return  # Only files follow `--`.
            if name.startswith("--no-"):
                yield Flag(name)
            elif re.fullmatch(self.takes_a_list, key):
                yield Flag(name, values)
            elif equals or re.fullmatch(self.takes_a_value, key):
                yield Flag(name, values[:1])
            else:
                yield Flag(name, [word for word in values[:1] if word in ("true", "false")])


# These watch, stop early, retry, report, measure coverage, rewrite snapshots, spread or shuffle
# the tests, or run only some of them.
_FIGHT_OURS = (
    "w|watch.*|b|bail|retry.*|reporters?|json|outputfile.*|silent|colors?|(?:collect)?coverage.*"
    "|u|update(?:snapshot)?|(?:max|min)(?:workers|concurrency)|shard|changed.*|t|testnamepattern"
    "|passwithnotests|inspect.*"
)
DIALECTS = {
    "node": Dialect(
        left_out="test(?!udp).*|watch.*|inspect.*|envfile.*|e|eval|p|print|check"
        "|experimental(?:testcoverage|testisolation|striptypes|transformtypes|permission)"
        "|permission|allow.*|tsconfig|cache",
        takes_a_value="r|require|import|(?:experimental)?loader|c|conditions|envfile.*"
        "|disablewarning|unhandledrejections|inputtype|icudatadir|dnsresultorder",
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
    "vitest": Dialect(
        left_out=f"{_FIGHT_OURS}|run|ui|open|api.*|standalone|typecheck.*|allowonly|r"
        r"|fileparallelism|mergereports|sequence\.(?:shuffle.*|seed|concurrent)",
        takes_a_value=r"c|config(?:loader)?|root|dir|mode|environment|pool|project|workspace"
        r"|exclude|.*timeout|.*threshold|execargv|.*\.(?:name|provider|hooks|setupfiles)",
    ),
}
