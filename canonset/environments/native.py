"""Environments for the native sandbox: folders that are built once and kept in the cache."""

import contextlib
import logging
import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path

from canonset.environments import backport, cache, credentials, description, integrity
from canonset.environments.base import (
    BUILD_LIMITS,
    GO_VARIABLES,
    PIP_VARIABLES,
    NativePlan,
    Requirements,
    Say,
    last_lines,
    manifest_files,
)
from canonset.environments.programs import HostProgram, output_of, own_python
from canonset.errors import InstallError, MachineError
from canonset.guest import layout
from canonset.model import tree
from canonset.model.tree import File
from canonset.sandbox.base import Execution, Request, Sandbox
from canonset.sandbox.native import NativeSandbox, Share
from canonset.sandbox.pool import Pool, Provision

_log = logging.getLogger(__name__)

_LAYOUT = 2  # Releases that lay an environment's folder out differently must not share it.
_NOBODY = 65534
_WITH_BACKPORT = "guest-with-backport"  # the name of the guest's folder for an old Python
_BEFORE_SETUP = "/opt/base"  # `setup` starts from a copy of the environment that is mounted here.

_SETUP_DRIVER = ("drivers/setup.py", "products.py")  # These decide what is kept of its work.
_PROXIES = ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
# An install sees only these variables of the host.
_PASSED_ON = (
    *_PROXIES,
    *map(str.upper, _PROXIES),
    *PIP_VARIABLES,
    *("UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_INDEX_STRATEGY", "UV_INSECURE_HOST"),
    *("UV_DEFAULT_INDEX", "UV_INDEX", "UV_HTTP_TIMEOUT", "npm_config_registry"),
    *GO_VARIABLES,
)
# When the first of a pair is not set, it takes the value of the second.
_FALLBACKS = {
    "UV_INDEX_URL": "PIP_INDEX_URL",
    "UV_EXTRA_INDEX_URL": "PIP_EXTRA_INDEX_URL",
    "UV_INSECURE_HOST": "PIP_TRUSTED_HOST",
    "npm_config_registry": "NPM_CONFIG_REGISTRY",
}
_SYSTEM_CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"


class NativeProvider:
    """Makes native sandboxes. Creating it raises MachineError unless the kernel allows them."""

    def __init__(self, pool: Pool, say: Say) -> None:
        self._pool, self._say = pool, say
        if sys.platform != "linux" or os.uname().machine not in ("x86_64", "aarch64"):
            raise MachineError("the native sandbox needs Linux on x86-64 or ARM64")
        bare_sandbox(own_python()).probe()

    def prepare(self, requirements: Requirements) -> Provision:
        sandbox, folder, snapshots = self._install(requirements)
        environment = description.ask_once(sandbox, self._pool, requirements, folder)
        return Provision(
            sandbox, environment, lambda thoroughly: all(s.holds(thoroughly) for s in snapshots)
        )

    def _install(
        self, requirements: Requirements
    ) -> tuple[NativeSandbox, Path, list[integrity.Snapshot]]:
        """Find the environment in the cache, or build it there."""
        plan = requirements.toolchain.native(requirements)
        folder, sandbox = _folder_of(plan, requirements), plan.sandbox

        def build() -> None:
            _log.debug("building the environment, which is not in the cache: %s", folder)
            description.forget(folder)
            self._build(plan, requirements, folder / "env")

        snapshots = [_ensure_guest(sandbox.guest, sandbox.launcher)]
        if plan.commands is not None:
            sandbox = sandbox.sharing(Share(str(folder / "env"), layout.ENV))
            snapshots.append(integrity.ensure(folder / "env", build))
            _log.debug("found the environment in the cache: %s", folder)
        return sandbox, folder, snapshots

    def _build(self, plan: NativePlan, requirements: Requirements, target: Path) -> None:
        if requirements.setup:
            before = requirements.before_setup()
            # Its test runner need not start yet, since `setup` may install another.
            source = self._install(before)[1] / "env"
            shares, work = [Share(str(source), _BEFORE_SETUP)], "a setup command"
            arguments = {"commands": [f"cp -a {_BEFORE_SETUP}/. {layout.ENV}", *requirements.setup]}
            request = Request("setup", arguments, BUILD_LIMITS, requirements.context.files)
            self._say("Running the task's setup commands")
        else:
            shares, work = plan.installers(), "installing packages"
            pins = {**cache.read(cache.RECIPES / "images"), **manifest_files(requirements)}
            request = Request("command", {"commands": plan.commands}, BUILD_LIMITS, pins)
            self._say(f"Building an environment for {plan.title}")

        shutil.rmtree(target, ignore_errors=True)
        target.mkdir(parents=True)
        target.chmod(0o755)
        if not (requirements.setup or plan.commands):
            return
        if os.geteuid() == 0:
            # Root runs a sandbox as nobody, unless its user namespace has no such user.
            with contextlib.suppress(OSError):
                os.chown(target, _NOBODY, _NOBODY)
        # The environment's own Python does not exist yet, so the builder runs on the host's.
        builder = replace(plan.sandbox, python=(plan.sandbox.launcher, "-S"), always_cold=False)
        builder = builder.sharing(Share(str(target), layout.ENV, writable=True), *shares)
        execution = run_online(builder, self._pool, request)
        if execution.exit_code:
            shutil.rmtree(target, ignore_errors=True)
            raise InstallError(f"{work} failed:\n{last_lines(execution.output)}", execution.output)


def bare_sandbox(python: HostProgram) -> NativeSandbox:
    """A sandbox with this Python's standard library and nothing installed."""
    # Python keeps its host path, because its binary and extension modules may have that built in.
    shares = python.shares(python.prefix)
    guest = cache.folder("guests", cache.key(tree.digest(cache.guest()), python.version), "guest")
    _ensure_guest(guest, python.executable)
    return NativeSandbox(
        launcher=python.executable,
        guest=guest,
        python=(python.executable, "-S"),
        shares=shares,
        library_path=_library_path(python),
        aliases=_aliases(python),
    )


def sandbox_beside(old: HostProgram) -> NativeSandbox:
    """A bare sandbox for a Python that is too old to be the worker, which then runs on ours."""
    ours, shares = bare_sandbox(own_python()), old.shares(old.prefix)
    key = cache.key(tree.digest(backport.guest()), own_python().version)
    guest = cache.folder("guests", key, _WITH_BACKPORT)
    _ensure_guest(guest, ours.launcher)
    libraries = [ours.library_path, _library_path(old)]
    return replace(
        ours.sharing(*shares),
        guest=guest,
        always_cold=True,
        library_path=":".join(filter(None, libraries)),
        aliases=(*ours.aliases, *_aliases(old)),
    )


def _library_path(python: HostProgram) -> str:
    is_needed = python.shares(python.prefix) and "LD_LIBRARY_PATH" in os.environ
    return f"{python.prefix}/lib" if is_needed else ""


def _aliases(python: HostProgram) -> tuple[tuple[str, str], ...]:
    return ((f"{python.prefix}/", "/opt/python/"),) if python.shares(python.prefix) else ()


def _folder_of(plan: NativePlan, requirements: Requirements) -> Path:
    driver = [cache.guest()[path] for path in _SETUP_DRIVER]
    setup = (requirements.setup, requirements.context.digest, driver) if requirements.setup else ()
    return cache.folder("environments", cache.key(_LAYOUT, *plan.key, *setup))


def _ensure_guest(folder: Path, python: str) -> integrity.Snapshot:
    return integrity.ensure(folder, lambda: _copy_guest(folder, python))


def _copy_guest(folder: Path, python: str) -> None:
    """Make a copy of the guest that any user can read, with bytecode for this Python."""
    shutil.rmtree(folder, ignore_errors=True)
    files = backport.guest() if folder.name == _WITH_BACKPORT else cache.guest()
    for name, file in files.items():
        path = folder / layout.PACKAGE / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.data)
    (folder / "empty").mkdir(exist_ok=True)  # It is mounted over folders that must look empty.
    # A failure here is ignored, since the guest also works without bytecode.
    output_of(python, "-I", "-m", "compileall", "-q", "-d", layout.GUEST, str(folder))
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)


def run_online(sandbox: Sandbox, pool: Pool, request: Request) -> Execution:
    """Run a request with the network, and with the host's indexes, proxies and certificates."""
    variables = {new: os.environ[old] for new, old in _FALLBACKS.items() if os.environ.get(old)}
    variables |= {name: os.environ[name] for name in _PASSED_ON if os.environ.get(name)}
    if "PIP_EXTRA_INDEX_URL" in variables:
        # pip takes the best version on any index, while uv stops at the first that has the name.
        variables.setdefault("UV_INDEX_STRATEGY", "unsafe-best-match")
    files = dict(request.files)
    for name in ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"):
        bundle = Path(os.environ.get(name) or _SYSTEM_CERTIFICATES)
        if bundle.is_file():
            files[f".canonset/{name}"] = File(bundle.read_bytes())
            variables[name] = f"{layout.TREE}/.canonset/{name}"
    if bundle_inside := variables.get("SSL_CERT_FILE"):
        variables["PIP_CERT"] = bundle_inside
    execution = pool.run(sandbox.with_network(), replace(request, files=files, variables=variables))
    return replace(execution, output=credentials.masked(execution.output, variables.values()))
