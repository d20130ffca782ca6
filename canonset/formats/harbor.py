"""Writes a task as one of Harbor's task folders."""

import math
import os

import tomli_w
import yaml

from canonset.formats import portable
from canonset.formats.portable import Portable
from canonset.guest import layout
from canonset.kinds import Task
from canonset.model.tree import File, Tree

_SOLVE = f'#!/bin/bash\nset -e\ncd {layout.TREE}\ngit apply "$(dirname "$0")/reference.patch"\n'
_TEST = f"""#!/bin/bash
echo 0 >/logs/verifier/reward.txt
if {portable.command("/tests")}; then reward=1; else reward=0; fi
# The answer's code has run since, and may have left anything at that path.
rm -rf /logs/verifier/reward.*
echo $reward >/logs/verifier/reward.txt
"""
_AGENT_SECONDS = 3600.0
_START_SECONDS = 120


def export(task: Task, ported: Portable, is_built: bool) -> Tree:
    image = ported.images[-1]
    spec = {
        "schema_version": "1.4",
        "artifacts": [{"source": layout.TREE, "exclude": [".git", "node_modules"]}],
        "metadata": {
            "title": task.title,
            "digest": task.digest,
            **task.metadata.model_dump(),
            **ported.source,
        },
        "agent": {"timeout_sec": _AGENT_SECONDS, "user": layout.USER},
        "verifier": {
            # The reference runs too, if the answer shows signs of tampering.
            "timeout_sec": 2 * math.ceil(ported.limits.run_seconds) + _START_SECONDS,
            "environment_mode": "separate",
        },
        "environment": {"docker_image": image.tag} if is_built else {},
    }
    # Harbor's own `no-network` needs an image from a registry, and this setting does not.
    service: dict[str, object] = {"network_mode": "none"}
    if (network := os.environ.get("CANONSET_BUILD_NETWORK")) and not is_built:
        service["build"] = {"network": network}
    return {
        "instruction.md": File(task.statement.encode()),
        "task.toml": File(tomli_w.dumps(spec).encode()),
        **{f"environment/{path}": file for path, file in image.context.items()},
        "environment/docker-compose.yaml": File(
            yaml.dump({"services": {"main": service}}).encode()
        ),
        "solution/solve.sh": File(_SOLVE.encode(), "executable"),
        "solution/reference.patch": File(ported.patch.encode()),
        "tests/test.sh": File(_TEST.encode(), "executable"),
        **{f"tests/{path}": file for path, file in ported.proof.items()},
    }
