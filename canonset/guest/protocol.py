"""The messages between the host and a worker. `wire` frames them, and `events` sends events.

The types say what a healthy guest sends. A task's code runs next to the guest, so the host still
checks every value that it receives.
"""

from typing import Any, Dict, List, Literal, Mapping, Optional, Tuple, TypedDict

JsonObject = Dict[str, Any]  # for data whose shape depends on the driver
# The path; "file", "executable" or "link"; the size in the body; and a link's target, in hex.
FileEntry = Tuple[str, str, int, str]

HEARTBEAT = {"running": True}  # a header without a body, which a long run sends before its reply
STARVED = "starved"  # stands in place of a limit if the machine was too busy to finish the run
EPISODE = "episode"  # the driver that stays open, and takes `EpisodeOrder`s until it is closed


class NativeSettings(TypedDict, total=False):
    """The settings that only a worker in the native sandbox gets."""

    online: bool
    toolchain: List[str]  # the host's paths that are mounted in the sandbox


class WorkerSettings(NativeSettings):
    """What a worker is started with."""

    isolation: Literal["namespaces", "container", "export"]
    warm: str  # the driver to load before the first request, if any
    variables: Mapping[str, str]


class RunLimits(TypedDict):
    """A task's `[limits]`."""

    run_seconds: float
    test_seconds: float
    memory_mb: int
    processes: int
    disk_mb: int
    output_mb: int


class DriverRequest(TypedDict):
    """The part of a request that a driver sees."""

    driver: str  # a module of `drivers`
    arguments: JsonObject
    limits: RunLimits
    token: str  # marks the lines that are events


class WorkerRequest(DriverRequest):
    """The header of a request. Its body is the content of `files`, then the attachment."""

    variables: Mapping[str, str]
    online: bool
    cold: bool  # Run in a new Python interpreter.
    modules: List[str]  # Also do so if the worker has imported one of these.
    sealed: List[str]  # Report any change to these files.
    files: List[FileEntry]
    attachment_bytes: int


class WorkerReply(TypedDict):
    """The header of a reply. Its body is the run's events, then the run's output."""

    exit_code: int  # negative for a signal
    limit: str  # the limit that stopped the run, if any
    seconds: float  # as `stopwatch` measures them
    interfaces: List[str]
    event_bytes: int
    touched: List[str]  # the sealed files that changed
    reusable: bool


class EventFields(TypedDict, total=False):
    """The details of a test runner's event. `RunnerEvent` says which event has which."""

    id: str
    ids: List[str]
    group: bool  # True for a file, a folder or a suite
    status: str
    cause: str
    message: str
    absent: str  # a program that was to be started, and that is not on PATH
    exit_code: int
    lines: str  # one bit for each watched line, in hex
    blind: bool
    seconds: float
    elapsed: float  # The watch adds this: the seconds since the last deadline was set, if any.


class RunnerEvent(EventFields):
    """What a test runner reports.

    found  ids                       These tests exist.
    open   id, group                 A test or a group has begun.
    close  id, group, status, ...    It is over. A failure has a cause and a message.
    pause  id                        An open test waits for its turn. Another `open` resumes it.
    failing id, status, ...          An open test will not pass, however it ends.
    hint   cause, message            An error outside any test, which may explain a later exit.
    absent absent                    The command itself names a program that is not on PATH.
    alarm  id                        A sign that the runner was tampered with.
    reached id, lines, blind, ...    A test ran these watched lines, and if it is blind, maybe more.
    end                              This process has finished normally.
    exit   id, exit_code             The process that ran this file has exited.
    """

    event: Literal[
        "found", "open", "close", "pause", "failing", "hint", "absent", "alarm", "reached",
        "end", "exit",
    ]  # fmt: skip


class JobSpec(TypedDict):
    """One process to start in an episode."""

    action: str  # "exec", or a function of `drivers.episode.actions`
    arguments: JsonObject
    seconds: Optional[float]  # of wall-clock time, after which it is killed
    most_bytes: Optional[int]  # of output, after which it is killed
    keeps_input_open: bool  # for more orders to "feed" it
    terminal: Optional[Tuple[int, int]]  # its rows and columns, if it gets one


class EpisodeOrder(TypedDict, total=False):
    """What the host asks of an open episode.

    start   job, spec    Start a job. The body is its input.
    feed    job          The body is more input. An empty one ends the input.
    resize  job, size    Its terminal has new rows and columns.
    kill    job          End the job and all that it started.
    purge                End every process, and stay open.
    close                End every process. The worker may then serve another request.
    """

    order: Literal["start", "feed", "resize", "kill", "purge", "close"]
    job: int
    spec: JobSpec
    size: Tuple[int, int]


class EpisodeNews(TypedDict, total=False):
    """What an episode tells the host.

    opened  fits, ...               The files are written.
    output  job, stream             The body is what the job wrote to descriptor 1 or 2.
    fed     job                     It has taken all of its input so far.
    ended   job, exit_code, limit   Its first process has exited. Others may still run.
    closed                          No process is left.
    """

    news: Literal["opened", "output", "fed", "ended", "closed"]
    fits: bool
    modified_at: int  # the time that the files were given
    needs_furnishing: bool
    job: int
    stream: int
    exit_code: int
    limit: str  # "timeout", or the key under [limits] for which a process of the job was killed
