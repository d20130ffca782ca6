"""Running an install in a sandbox, with the package indexes that this machine uses."""

import os
from dataclasses import replace
from pathlib import Path

from canonset.guest import layout
from canonset.model.tree import File
from canonset.sandbox.base import Execution, Request, Sandbox
from canonset.sandbox.pool import Pool

_PROXIES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
# An install sees only these variables of the host.
_PASSED_ON = (
    *_PROXIES,
    *map(str.upper, _PROXIES),
    *("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL"),
    *("UV_DEFAULT_INDEX", "UV_INDEX", "UV_HTTP_TIMEOUT", "npm_config_registry"),
)
# When the first of a pair is not set, it takes the value of the second.
_FALLBACKS = {
    "UV_INDEX_URL": "PIP_INDEX_URL",
    "UV_EXTRA_INDEX_URL": "PIP_EXTRA_INDEX_URL",
    "npm_config_registry": "NPM_CONFIG_REGISTRY",
}
_SYSTEM_CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"


def run_online(sandbox: Sandbox, pool: Pool, request: Request) -> Execution:
    """Run a request with the network, and with the host's indexes, proxies and certificates."""
    variables = {new: os.environ[old] for new, old in _FALLBACKS.items() if os.environ.get(old)}
    variables |= {name: os.environ[name] for name in _PASSED_ON if os.environ.get(name)}
    files = dict(request.files)
    for name in ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"):
        bundle = Path(os.environ.get(name) or _SYSTEM_CERTIFICATES)
        if bundle.is_file():
            files[f".canonset/{name}"] = File(bundle.read_bytes())
            variables[name] = f"{layout.TREE}/.canonset/{name}"
    if bundle_inside := variables.get("SSL_CERT_FILE"):
        variables["PIP_CERT"] = bundle_inside
    return pool.run(sandbox.with_network(), replace(request, files=files, variables=variables))
