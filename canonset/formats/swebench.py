"""Writing a task as a row of SWE-bench."""

import base64
import gzip
from typing import Any

from canonset.formats import portable
from canonset.formats.portable import Portable
from canonset.guest import layout
from canonset.kinds import Task
from canonset.model import archive

_PROOF = f"{layout.GUEST}/proof"


def export(task: Task, ported: Portable) -> dict[str, Any]:
    proof = base64.encodebytes(gzip.compress(archive.pack(ported.proof), mtime=0)).decode()
    script = [
        "#!/bin/bash",
        "set -uxo pipefail",
        # This script holds the reference, which the answer's code must not read.
        '[ ! -f "${BASH_SOURCE:-}" ] || chmod go-rwx "$BASH_SOURCE"',
        f"rm -rf {_PROOF} && mkdir -m 700 {_PROOF}",
        f"base64 -d <<'END-OF-PROOF' | tar -xz -C {_PROOF}\n{proof}END-OF-PROOF",
        ": '>>>>> Start Test Output'",
        portable.command(_PROOF),
        ": '>>>>> End Test Output'",
    ]
    return {
        "instance_id": portable.slug(task.id),
        "repo": "canonset/tasks",
        "version": task.digest,
        "base_commit": "HEAD",
        "repo_url": "",
        **ported.source,
        "image": ported.images[-1].tag,
        "problem_statement": task.statement,
        "patch": ported.patch,
        "test_patch": ported.test_patch,
        "FAIL_TO_PASS": ported.fail_to_pass,
        "PASS_TO_PASS": ported.pass_to_pass,
        "log_parser": "parse_log_tap",  # This parser does not shorten test ids.
        "eval_type": "pass_and_fail",
        "eval_script": "\n".join([*script, ""]),
        "title": task.title,
        **task.metadata.model_dump(),
    }
