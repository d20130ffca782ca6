"""The commands that fill a native environment. They run in the sandbox, with the network."""

import os
from pathlib import Path
from typing import Any, NamedTuple

from canonset.environments import cache
from canonset.environments.base import Requirements
from canonset.environments.toolchains import Toolchain
from canonset.errors import MachineError
from canonset.guest import layout
from canonset.model.tree import File, Tree
from canonset.sandbox.native import Share

_UV, _BASE = "/opt/tools/uv", "/opt/base"
_PIP = ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL")
_PROXIES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
# The only variables of the host that an install sees, and what each is called there.
_PASSED_ON = {
    **{name: name for name in (*_PROXIES, *map(str.upper, _PROXIES))},
    "PIP_INDEX_URL": "UV_INDEX_URL",
    "PIP_EXTRA_INDEX_URL": "UV_EXTRA_INDEX_URL",
    "UV_INDEX_URL": "UV_INDEX_URL",
    "UV_EXTRA_INDEX_URL": "UV_EXTRA_INDEX_URL",
    "UV_DEFAULT_INDEX": "UV_DEFAULT_INDEX",
    "UV_INDEX": "UV_INDEX",
    "UV_HTTP_TIMEOUT": "UV_HTTP_TIMEOUT",
    "NPM_CONFIG_REGISTRY": "npm_config_registry",
    "npm_config_registry": "npm_config_registry",
}
_CERTIFICATES = ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS")
_SYSTEM_CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"


class Plan(NamedTuple):
    driver: str
    arguments: dict[str, Any]
    files: Tree
    shares: list[Share]


def network_settings() -> tuple[Tree, dict[str, str]]:
    """The files and variables with which a sandbox reaches the indexes that this machine uses."""
    variables = {name: os.environ[name] for name in _PIP if os.environ.get(name)}
    variables |= {new: os.environ[old] for old, new in _PASSED_ON.items() if os.environ.get(old)}
    files = {}
    for name in _CERTIFICATES:
        bundle = Path(os.environ.get(name) or _SYSTEM_CERTIFICATES)
        if bundle.is_file():
            files[f".canonset/{name}"] = File(bundle.read_bytes())
            variables[name] = f"{layout.TREE}/.canonset/{name}"
    if bundle_inside := variables.get("SSL_CERT_FILE"):
        variables["PIP_CERT"] = bundle_inside
    return files, variables


def packages(requirements: Requirements, runtime: Toolchain) -> Plan:
    lists = cache.read(cache.RECIPES / "images")
    if requirements.runtime == "node":
        return Plan("command", {"commands": _npm(requirements)}, lists, [])
    return Plan(
        "command", {"commands": _uv(requirements, runtime)}, lists, [Share(_find_uv(), _UV)]
    )


def setup(requirements: Requirements, base: Path) -> Plan:
    """The task's own commands, on a copy of the environment that holds its packages."""
    commands = [f"cp -a {_BASE}/. {layout.ENV}", *requirements.setup]
    return Plan(
        "setup", {"commands": commands}, requirements.context.files, [Share(str(base), _BASE)]
    )


def _uv(requirements: Requirements, python: Toolchain) -> list[list[str]]:
    uv = [_UV, "--no-config", "--no-progress", "--no-python-downloads", "--color=never"]
    install = [*uv, "pip", "install", "--python", layout.ENV, "--link-mode=copy"]
    install.append("--compile-bytecode")
    commands = [
        [
            *uv,
            "venv",
            "--no-project",
            "--allow-existing",
            "--python",
            python.executable,
            layout.ENV,
        ],
        [*install, "--require-hashes", "--requirements", "python.txt"],
    ]
    # A step of their own, so that a task's pin of pytest wins over ours.
    return (
        [*commands, [*install, "--", *requirements.packages]] if requirements.packages else commands
    )


def _npm(requirements: Requirements) -> list[list[str]]:
    if not requirements.typescript and not requirements.packages:
        return []
    npm = ["npm", "--prefix", layout.ENV, "--no-audit", "--no-fund", "--no-update-notifier"]
    commands = [
        ["cp", "node/package.json", "node/package-lock.json", layout.ENV],
        [*npm, "ci", "--ignore-scripts"],
    ]
    return (
        [*commands, [*npm, "install", "--", *requirements.packages]]
        if requirements.packages
        else commands
    )


def _find_uv() -> str:
    try:
        from uv import find_uv_bin

        return find_uv_bin()
    except (ImportError, FileNotFoundError):
        raise MachineError("uv is missing. Install canonset again, with its dependencies") from None
