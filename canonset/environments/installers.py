"""The commands that fill a native environment. They run in the sandbox, with the network."""

import os
from pathlib import Path
from typing import NamedTuple

from canonset.environments import cache
from canonset.environments.base import Needs
from canonset.environments.toolchains import Toolchain
from canonset.errors import MachineError
from canonset.guest import layout
from canonset.model.tree import File, Tree
from canonset.sandbox.native import Share

_UV = "/opt/tools/uv"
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
    commands: list[list[str]]
    files: Tree
    shares: list[Share]
    variables: dict[str, str]


def plan(needs: Needs, runtime: Toolchain) -> Plan:
    files = dict(cache.read(cache.RECIPES / "images"))
    variables = {new: os.environ[old] for old, new in _PASSED_ON.items() if os.environ.get(old)}
    for name in _CERTIFICATES:
        bundle = Path(os.environ.get(name) or _SYSTEM_CERTIFICATES)
        if bundle.is_file():
            files[name] = File(bundle.read_bytes())
            variables[name] = f"{layout.TREE}/{name}"
    if needs.runtime == "node":
        return Plan(_npm(needs), files, [], variables)
    return Plan(_uv(needs, runtime), files, [Share(_find_uv(), _UV)], variables)


def _uv(needs: Needs, python: Toolchain) -> list[list[str]]:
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
    return [*commands, [*install, "--", *needs.packages]] if needs.packages else commands


def _npm(needs: Needs) -> list[list[str]]:
    if not needs.typescript and not needs.packages:
        return []
    npm = ["npm", "--prefix", layout.ENV, "--no-audit", "--no-fund", "--no-update-notifier"]
    commands = [
        ["cp", "node/package.json", "node/package-lock.json", layout.ENV],
        [*npm, "ci", "--ignore-scripts"],
    ]
    return [*commands, [*npm, "install", "--", *needs.packages]] if needs.packages else commands


def _find_uv() -> str:
    try:
        from uv import find_uv_bin

        return find_uv_bin()
    except (ImportError, FileNotFoundError):
        raise MachineError("uv is missing. Install canonset again, with its dependencies") from None
