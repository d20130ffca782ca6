"""The Linux system calls that the standard library lacks."""

from __future__ import annotations

import ctypes
import os

from .layout import UID

NEW_MOUNT = 0x00020000
NEW_UTS = 0x04000000
NEW_IPC = 0x08000000
NEW_USER = 0x10000000
NEW_PID = 0x20000000
NEW_NET = 0x40000000

READ_ONLY, NO_SUID, NO_DEV, NO_EXEC = 1, 2, 4, 8
REMOUNT, BIND, RECURSIVE, PRIVATE = 1 << 5, 1 << 12, 1 << 14, 1 << 18

SET_PARENT_DEATH_SIGNAL = 1
SET_DUMPABLE = 4
SET_SECCOMP = 22
DROP_BOUNDING_CAPABILITY = 24
SET_SUBREAPER = 36
SET_NO_NEW_PRIVILEGES = 38

_DETACH = 2
_CAPABILITIES_V3 = 0x20080522
_SIGCHLD = 17
_CLONE = {"x86_64": 56, "aarch64": 220}
_PIVOT_ROOT = {"x86_64": 155, "aarch64": 41}
_MEMFD_CREATE = {"x86_64": 319, "aarch64": 279}
_ALLOW_SEALING, _ADD_SEALS, _ALL_SEALS = 2, 1033, 0b1111

_libc = ctypes.PyDLL(None, use_errno=True)


def _check(result: int, doing: str) -> None:
    if result == -1:
        number = ctypes.get_errno()
        raise OSError(number, f"cannot {doing}: {os.strerror(number)}")


def call(doing: str, *words: int | bytes) -> int:
    """Make a system call, given its number and its arguments."""
    result: int = _libc.syscall(*(ctypes.c_long(w) if isinstance(w, int) else w for w in words))
    _check(result, doing)
    return result


def unshare(namespaces: int) -> None:
    _check(_libc.unshare(namespaces), "create namespaces")


def enter_user_namespace(others: int = 0) -> None:
    """Become the sandbox's user, with full capabilities over new namespaces and nothing else."""
    uid, gid = os.geteuid(), os.getegid()
    prctl(SET_DUMPABLE, 1)  # Otherwise /proc/self/uid_map belongs to root.
    unshare(NEW_USER | others)
    _map_user(uid, gid)


def fork_into_user_namespace(others: int) -> int:
    """Fork straight into new namespaces. With `os.fork`, becoming process 1 takes two forks.

    The C library and Python do not know of the fork, so the child must start no thread.
    """
    uid, gid = os.geteuid(), os.getegid()
    flags = NEW_USER | others | _SIGCHLD
    child = call("create namespaces", _CLONE[os.uname().machine], flags, 0, 0, 0, 0)
    if not child:
        _map_user(uid, gid)
    return child


def _map_user(uid: int, gid: int) -> None:
    maps = {"setgroups": "deny", "uid_map": f"{UID} {uid} 1", "gid_map": f"{UID} {gid} 1"}
    for name, text in maps.items():
        with open(f"/proc/self/{name}", "wb", buffering=0) as file:
            file.write(text.encode())


def mount(source: str, target: str, kind: str = "", flags: int = 0, options: str = "") -> None:
    paths = os.fsencode(source), os.fsencode(target)
    result = _libc.mount(*paths, kind.encode(), ctypes.c_ulong(flags), options.encode())
    _check(result, f"mount {target}")


def mount_tmpfs(target: str, options: str) -> None:
    mount("tmpfs", target, "tmpfs", NO_SUID | NO_DEV, options)


def mount_proc() -> None:
    mount("proc", "/proc", "proc", NO_SUID | NO_DEV | NO_EXEC)


def detach(target: str) -> None:
    _check(_libc.umount2(os.fsencode(target), _DETACH), f"unmount {target}")


def pivot_root(new: str, old: str) -> None:
    call("change the root", _PIVOT_ROOT[os.uname().machine], os.fsencode(new), os.fsencode(old))


def prctl(option: int, first: int, second: int = 0) -> None:
    arguments = map(ctypes.c_ulong, (first, second, 0, 0))
    _check(_libc.prctl(option, *arguments), f"set process option {option}")


def empty_bounding_set() -> None:
    """Make sure that no program can gain a capability. Needs CAP_SETPCAP."""
    with open("/proc/sys/kernel/cap_last_cap", "rb") as file:
        last = int(file.read())
    for capability in range(last + 1):
        prctl(DROP_BOUNDING_CAPABILITY, capability)


def drop_capabilities() -> None:
    header = (ctypes.c_uint32 * 2)(_CAPABILITIES_V3, 0)
    _check(_libc.capset(header, (ctypes.c_uint32 * 6)()), "drop capabilities")


def memory_file() -> int:
    """Some builds of Python lack `os.memfd_create`."""
    return call("make a file", _MEMFD_CREATE[os.uname().machine], b"canonset", _ALLOW_SEALING)


def seal(memory_file: int) -> None:
    _check(_libc.fcntl(memory_file, _ADD_SEALS, _ALL_SEALS), "seal a file")


def exit_code(status: int) -> int:
    """Convert a status from `wait` to an exit code, which is negative for a signal."""
    return -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
