"""Names the program that a test or a command tried to start, and that this sandbox does not have.

Each function returns "" if there is none. A name counts only after a look at PATH.
"""

from __future__ import annotations

import os
import re
import shutil
import traceback
from typing import Iterable, Iterator

from . import layout, shell

NOT_FOUND = 127  # the exit status of a shell that cannot find a command

_STARTS_A_PROGRAM = ("_execute_child", "_posix_spawn", "_execvpe")  # in subprocess and os
_SCRIPT = re.compile(r"\.(?:sh|bash|py|[cm]?js|rb|pl)$")
_BEFORE_A_PROGRAM = re.compile(r"[!{]|if|then|elif|else|while|until|do|exec|env|time|nohup|\w+=.*")
_BUILT_IN = re.compile(
    "alias|break|case|cd|command|continue|done|esac|eval|exit|export|fi|for|hash|local|read"
    "|readonly|return|set|shift|source|trap|type|ulimit|umask|unset|wait"
)
_CMAKE_COMPILERS = {"C": "cc", "CXX": "c++", "Fortran": "gfortran"}
# Another process's failure to start a program reaches us only as text.
_COMPLAINTS = re.compile(
    "|".join(
        pattern.replace("NAME", r"([\w./+-]{1,200})")
        for pattern in (
            r": (?:line )?\d+: (?:exec: )?NAME: (?:command )?not found",  # sh and bash
            r"sh: NAME: (?:command )?not found",
            r"env: \WNAME\W: No such file",
            r"make(?:\[\d+\])?: NAME: No such file.*\n.*Error 127",
            r"spawn(?:Sync)? NAME ENOENT",  # Node
            r'Cannot run program "NAME"',  # Java
            r'exec: "NAME": executable file not found',  # Go
            r"command 'NAME' failed: No such file",  # setuptools
            r"cannot execute \WNAME\W: execvp: No such file",  # gcc, for a language that it lacks
            r"linker `NAME` not found",  # rustc
            r"FileNotFoundError: .{0,40}'NAME'\s+\S+/subprocess\.py:",  # pytest
        )
    )
)


def behind(error: BaseException) -> str:
    """Look at an exception, and at those that led to it."""
    chain = [error]
    for _ in range(19):  # A chain may be a circle.
        earlier = chain[-1].__cause__ or chain[-1].__context__
        if not earlier:
            break
        chain.append(earlier)
    return _first(name for one in chain for name in _unstarted(one))


def named_in(output: str) -> str:
    """Look at the complaints in a process's output."""
    return _first(_complaints(output))


def of_command(line: str, status: int, output: str, has_results: bool) -> str:
    """Look at a line of shell that has run. Its tests may start absent programs on purpose."""
    named, own = list(_complaints(output)), list(_programs(line))
    if status == NOT_FOUND:
        return _first([*reversed(named), *own])
    return _first(name for name in named if name in own or not has_results)


def _unstarted(error: BaseException) -> Iterator[str]:
    if isinstance(error, FileNotFoundError) and error.__traceback__:
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        # The same error is raised if the folder to start in does not exist.
        is_folder = str(error.filename) == str(frame.f_locals.get("cwd"))
        if frame.f_code.co_name in _STARTS_A_PROGRAM and not is_folder:
            yield os.fsdecode(frame.f_locals.get("file") or error.filename or "")
    elif type(error).__name__ == "CalledProcessError":
        fields = vars(error)
        if fields.get("returncode") == NOT_FOUND:
            said = fields.get("stderr") or fields.get("output") or ""
            yield from _complaints(os.fsdecode(said))
            if isinstance(fields.get("cmd"), str):
                yield from _programs(fields["cmd"])


def _complaints(output: str) -> Iterator[str]:
    yield from (match[match.lastindex or 0] for match in _COMPLAINTS.finditer(output))
    for language, compiler in _CMAKE_COMPILERS.items():
        if f"No CMAKE_{language}_COMPILER could be found" in output:
            yield compiler


def _programs(line: str) -> Iterator[str]:
    for words in shell.commands(line):
        yield next((word for word in words if not _BEFORE_A_PROGRAM.fullmatch(word)), "")


def _first(names: Iterable[str]) -> str:
    return next((name for name in names if _is_the_machines(name) and not shutil.which(name)), "")


def _is_the_machines(name: str) -> bool:
    """Whether a machine is expected to supply this program. A task supplies its own scripts."""
    if (
        not re.fullmatch(r"[\w/][\w./+-]*", name)
        or _BUILT_IN.fullmatch(name)
        or _SCRIPT.search(name)
    ):
        return False
    return "/" not in name or (name.startswith("/") and not name.startswith(layout.WRITABLE))
