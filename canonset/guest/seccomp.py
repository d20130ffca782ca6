"""A seccomp filter that blocks risky system calls and every way to create a namespace."""

from __future__ import annotations

import ctypes
import errno
import os
import struct

from . import linux

_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}  # column, audit id

_CLONE = (56, 220)
_SOCKET = (41, 198)
_REFUSED = {
    "acct": (163, 89),
    "add_key": (248, 217),
    "bpf": (321, 280),
    "chroot": (161, 51),
    "delete_module": (176, 106),
    "finit_module": (313, 273),
    "fsconfig": (431, 431),
    "fsmount": (432, 432),
    "fsopen": (430, 430),
    "fspick": (433, 433),
    "init_module": (175, 105),
    "kexec_file_load": (320, 294),
    "kexec_load": (246, 104),
    "keyctl": (250, 219),
    "mount": (165, 40),
    "mount_setattr": (442, 442),
    "move_mount": (429, 429),
    "open_by_handle_at": (304, 265),
    "open_tree": (428, 428),
    "perf_event_open": (298, 241),
    "pivot_root": (155, 41),
    "quotactl": (179, 60),
    "reboot": (169, 142),
    "request_key": (249, 218),
    "setns": (308, 268),
    "swapoff": (168, 225),
    "swapon": (167, 224),
    "syslog": (103, 116),
    "umount2": (166, 39),
    "unshare": (272, 97),
    "userfaultfd": (323, 282),
}
# A filter cannot read these calls' arguments. They fail as unknown, so libraries use older ones.
_ABSENT = {"clone3": 435, "io_uring_setup": 425, "io_uring_enter": 426, "io_uring_register": 427}

_ANY_NAMESPACE = 0x7E020000
_AF_VSOCK = 40  # This socket family reaches a hypervisor from any network namespace.
_X32_CALLS = 0x40000000

_LOAD, _EQUALS, _AT_LEAST, _HAS_BITS, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT = 0, 4, 16
_ALLOW, _FAIL = 0x7FFF0000, 0x00050000
_FILTER_MODE = 2


def _step(code: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if_true, skip_if_false, value)


def _fail_if(test: int, value: int, error: int = errno.EPERM) -> bytes:
    return _step(test, value, 0, 1) + _step(_RETURN, _FAIL | error)


def _fail_if_argument(call: int, test: int, value: int) -> bytes:
    check = _step(_LOAD, _FIRST_ARGUMENT) + _fail_if(test, value) + _step(_RETURN, _ALLOW)
    return _step(_EQUALS, call, 0, len(check) // 8) + check


def build() -> bytes:
    column, architecture = _MACHINES[os.uname().machine]
    return b"".join(
        [
            _step(_LOAD, _ARCHITECTURE),
            _step(_EQUALS, architecture, 1, 0),
            _step(_RETURN, _FAIL | errno.ENOSYS),
            _step(_LOAD, _NUMBER),
            _fail_if(_AT_LEAST, _X32_CALLS, errno.ENOSYS),
            *(_fail_if(_EQUALS, numbers[column]) for numbers in _REFUSED.values()),
            *(_fail_if(_EQUALS, number, errno.ENOSYS) for number in _ABSENT.values()),
            _fail_if_argument(_CLONE[column], _HAS_BITS, _ANY_NAMESPACE),
            _fail_if_argument(_SOCKET[column], _EQUALS, _AF_VSOCK),
            _step(_RETURN, _ALLOW),
        ]
    )


def install(program: bytes) -> None:
    steps = ctypes.create_string_buffer(program)
    header = ctypes.create_string_buffer(
        struct.pack("HP", len(program) // 8, ctypes.addressof(steps))
    )
    linux.prctl(linux.SET_NO_NEW_PRIVILEGES, 1)
    linux.prctl(linux.SET_SECCOMP, _FILTER_MODE, ctypes.addressof(header))
