"""The native launcher: builds a read-only root out of the host's toolchain, then runs in it.

    python -m _canonset.jail [--network] [--read SOURCE TARGET | --write SOURCE TARGET]... \\
        -- PROGRAM ARGUMENT...

Every verification waits for it to start, so it imports as little as it can.
"""

from __future__ import annotations

import errno
import os
import sys

from . import layout, linux

NOBODY = 65534
_OLD = "/.old"
_KILL = 9

_SYSTEM_CONFIGURATION = (
    "alternatives", "ld.so.cache", "mime.types", "os-release", "protocols", "services",
    "ssl/certs", "ssl/openssl.cnf", "ssl/cert.pem", "pki/tls/certs", "pki/ca-trust",
)  # fmt: skip
_NETWORK_CONFIGURATION = ("hosts", "resolv.conf")
_DEVICES = ("null", "zero", "full", "random", "urandom", "tty")
_LINKS = {
    "/dev/fd": "/proc/self/fd",
    "/dev/stdin": "/proc/self/fd/0",
    "/dev/stdout": "/proc/self/fd/1",
    "/dev/stderr": "/proc/self/fd/2",
    "/dev/ptmx": "pts/ptmx",
    "/etc/localtime": "/usr/share/zoneinfo/Etc/UTC",
    "/etc/mtab": "/proc/mounts",
    "/var/run": "/run",
    "/node_modules": f"{layout.ENV}/node_modules",
}
_FILES = {
    "/etc/hostname": f"{layout.USER}\n",
    "/etc/host.conf": "multi on\n",  # Without this, a name has only its first address.
    "/etc/hosts": f"127.0.0.1 localhost {layout.USER}\n::1 localhost ip6-localhost ip6-loopback\n",
    "/etc/timezone": "Etc/UTC\n",
    "/etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
    "/etc/passwd": "root:x:0:0::/root:/bin/sh\n"
    f"{layout.USER}:x:{layout.UID}:{layout.UID}::{layout.HOME}:/bin/sh\n",
    "/etc/group": f"root:x:0:\n{layout.USER}:x:{layout.UID}:\n",
}


def main(words: list[str]) -> None:
    split = words.index("--")
    options, program = words[:split], words[split + 1 :]
    network = options[:1] == ["--network"]
    shares = [options[n : n + 3] for n in range(network, len(options), 3)]

    _leave_the_host(network)
    child = os.fork()
    if child:
        os._exit(1 if os.waitpid(child, 0)[1] else 0)

    os.umask(0o022)
    _build_root(shares, network)
    if os.geteuid() == 0:
        _leave_root()
        linux.enter_user_namespace()
    # Changing user clears this signal, so it is set afterwards. If the parent has died by now,
    # the worker still exits when it finds its input closed.
    linux.prctl(linux.SET_PARENT_DEATH_SIGNAL, _KILL)
    linux.prctl(linux.SET_NO_NEW_PRIVILEGES, 1)
    os.chdir(layout.GUEST)
    os.execv(program[0], program)


def _leave_the_host(network: bool) -> None:
    namespaces = linux.NEW_MOUNT | linux.NEW_PID | linux.NEW_IPC | (0 if network else linux.NEW_NET)
    if os.geteuid() == 0:
        try:
            # Root keeps its rights until the toolchain is mounted, which may be in root's home.
            linux.unshare(namespaces)
            return
        except PermissionError:
            _leave_root()
    linux.enter_user_namespace(namespaces)


def _leave_root() -> None:
    """Become an ordinary user. Real root can write to /proc and ignores the process limit."""
    with open("/proc/self/uid_map", "rb") as file:
        mapping = [int(number) for number in file.read().split()]
    if len(mapping) == 3 and mapping[1] != 0 and mapping[2] == 1:
        return  # This is already an ordinary user, mapped to root by a user namespace.
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)


def _build_root(shares: list[list[str]], network: bool) -> None:
    links = {path: os.readlink(path) for path in layout.SYSTEM if os.path.islink(path)}
    names = _SYSTEM_CONFIGURATION + (_NETWORK_CONFIGURATION if network else ())
    names += tuple(name for name in os.listdir("/etc") if name.startswith("java"))
    system = [path for path in layout.SYSTEM if path not in links]
    system += [f"/etc/{name}" for name in names] + [f"/dev/{name}" for name in _DEVICES]
    binds = [(os.path.realpath(path), path) for path in system if os.path.exists(path)]
    shared = [(os.path.realpath(source), target) for _, source, target in shares]

    # Pivoting moves this mount off /tmp, so that the host's files in /tmp can be mounted.
    linux.mount("", "/", flags=linux.RECURSIVE | linux.PRIVATE)
    linux.mount_tmpfs("/tmp", "mode=755")
    os.mkdir("/tmp" + _OLD)
    linux.pivot_root("/tmp", "/tmp" + _OLD)
    os.chdir("/")

    for folder in (*layout.WRITABLE, layout.RUN, layout.NEXT_ROOT, "/proc", "/etc", "/dev/pts"):
        os.makedirs(folder)
    for path, target in {**links, **_LINKS}.items():
        os.symlink(target, path)
    for path, text in _FILES.items():
        with open(path, "wb") as file:
            file.write(text.encode())
    for source, target in binds:
        _bind(source, target)
    masked = [path for path in layout.MASKED if os.path.isdir(path)]
    for path in masked:
        linux.mount_tmpfs(path, "mode=755")
    for source, target in shared:
        _bind(source, target)
    linux.mount_proc()
    linux.detach(_OLD)
    os.rmdir(_OLD)
    _seal({"/proc", *(target for how, _, target in shares if how == "--write")})


def _bind(source: str, target: str) -> None:
    if os.path.isdir(_OLD + source):
        os.makedirs(target, exist_ok=True)
    elif not os.path.exists(target):
        os.makedirs(os.path.dirname(target), exist_ok=True)
        os.close(os.open(target, os.O_CREAT | os.O_WRONLY, 0o644))
    linux.mount(_OLD + source, target, flags=linux.BIND | linux.RECURSIVE)


def _seal(writable: set[str]) -> None:
    """Make every other mount read-only, including those nested under a bind mount."""
    with open("/proc/self/mountinfo", "rb") as file:
        points = {_unescape(line.split()[4]) for line in file}
    for point in points - writable:
        try:
            # The kernel refuses a remount that would clear one of these flags.
            kept = os.statvfs(point).f_flag & (linux.NO_DEV | linux.NO_EXEC)
        except OSError as error:
            if error.errno in (errno.ENOENT, errno.EACCES):
                continue  # We cannot reach this mount, so the task cannot either.
            raise
        flags = linux.REMOUNT | linux.BIND | linux.READ_ONLY | linux.NO_SUID | kept
        linux.mount("", point, flags=flags)


def _unescape(field: bytes) -> str:
    first, *rest = field.split(b"\\")
    return os.fsdecode(first + b"".join(bytes([int(part[:3], 8)]) + part[3:] for part in rest))


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except OSError as failure:
        sys.exit(str(failure))
