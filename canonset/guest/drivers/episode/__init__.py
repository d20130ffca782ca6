"""Keeps a sandbox open for an agent, and starts a confined process for each thing that it does."""

from __future__ import annotations

import os
import shlex

from ... import layout
from ...isolation import Isolation
from ...protocol import WorkerRequest
from . import actions, git_index
from .disk import Baseline, statuses
from .server import Host, Server


def serve(
    request: WorkerRequest,
    isolation: Isolation,
    orders: int,
    news: int,
    fits: bool,
    now: int,
) -> bool:
    """Serve an episode whose files are written. Return whether the worker may serve another."""
    host = Host(orders, news)
    if not fits:
        host.tell({"news": "opened", "fits": False})
        return False
    written = statuses(entry[0] for entry in request["files"])
    with isolation.as_task():
        # In a login shell, an image's /etc/profile would take the task's programs off PATH.
        with open(f"{layout.HOME}/.profile", "w") as profile:
            profile.write(f"export PATH={shlex.quote(os.environ['PATH'])}\n")
        if request["arguments"]["is_committed"]:
            git_index.mark_as_unchanged(layout.TREE, written)
    os.environ.update(request["variables"])
    if roots := request["arguments"]["pythonpath"]:
        folders = (os.path.normpath(f"{layout.TREE}/{root}") for root in roots)
        os.environ["PYTHONPATH"] = os.pathsep.join(folders)
    isolation.restrict()
    needs = actions.needs_furnishing()
    host.tell({"news": "opened", "fits": True, "modified_at": now, "needs_furnishing": needs})
    Server(request, isolation, host, Baseline(written)).run()
    host.tell({"news": "closed"})
    return isolation.clean()
