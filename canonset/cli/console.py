"""Connects this process's standard streams, or its terminal, to a command in an episode."""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Iterator

from canonset.cli import terminal
from canonset.guest.files import write_all
from canonset.operations.episodes.box import Box
from canonset.sandbox.episodes import Job

_PROMPT = r"sandbox:\w\$ "


def attach(box: Box, command: str | None) -> int:
    """Run the command, or a shell, with no limit on its time or output. Return its status."""
    has_terminal = sys.platform != "win32" and os.isatty(0) and os.isatty(1)
    variables = {"TERM": os.environ.get("TERM") or "dumb", "PS1": _PROMPT} if has_terminal else {}
    reader_left = threading.Event()

    def show(stream: int, data: bytes) -> None:
        try:
            write_all(stream, data)
        except OSError:
            reader_left.set()
            threading.Thread(target=lambda: job.kill(), daemon=True).start()

    size = _size() if has_terminal else None
    job = box.start_command(command, show, env=variables, given=None, terminal=size)
    with _raw_terminal(job) if has_terminal else contextlib.nullcontext():
        threading.Thread(target=_feed, args=[job], daemon=True).start()
        exit_code, limit = job.wait()
    if limit:
        terminal.note(f"A process was killed, because it went over the task's {limit}")
    return 128 + signal.SIGPIPE if reader_left.is_set() else exit_code


def _feed(job: Job) -> None:
    with contextlib.suppress(OSError):
        while not job.ending.done() and (data := os.read(0, 1 << 16)):
            job.feed(data)
    job.feed(b"")


def _size() -> tuple[int, int]:
    columns, rows = os.get_terminal_size(1)
    return rows or 24, columns or 80


@contextlib.contextmanager
def _raw_terminal(job: Job) -> Iterator[None]:
    """Pass every key on, Ctrl-C included, and tell the job when the window's size changes."""
    import termios
    import tty

    settings = termios.tcgetattr(0)
    # A handler runs in the main thread, which may be holding the connection's lock.
    previous = signal.signal(
        signal.SIGWINCH, lambda *_: threading.Thread(target=job.resize, args=_size()).start()
    )
    tty.setraw(0, termios.TCSADRAIN)
    try:
        yield
    finally:
        termios.tcsetattr(0, termios.TCSADRAIN, settings)
        signal.signal(signal.SIGWINCH, previous)
