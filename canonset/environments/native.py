"""Environments for the native sandbox, built once with uv or npm and kept in the cache."""

import dataclasses
import os
import shutil
import site
import subprocess
import sys
from pathlib import Path

from canonset.environments import cache, installers, toolchains
from canonset.environments.base import (
    BUILD_LIMITS,
    FACTS,
    Requirements,
    Say,
    describe,
    described,
    last_lines,
    remembered,
)
from canonset.environments.toolchains import Toolchain
from canonset.errors import MachineError
from canonset.guest import layout
from canonset.model import tree
from canonset.model.row import Environment
from canonset.sandbox.base import Request
from canonset.sandbox.native import NativeSandbox, Share
from canonset.sandbox.pool import Pool

_NODE = "/opt/node"
_NOBODY = 65534
_MACHINES = ("x86_64", "aarch64")
# A prefix may be a home folder, so only these parts of it are shared.
_TOOLCHAIN_PARTS = ("bin", "lib", "lib64", "libexec", "conf", "include", "share/zoneinfo")


def probe() -> None:
    """Raise MachineError, with the cure, unless the native sandbox works here."""
    if sys.platform != "linux" or os.uname().machine not in _MACHINES:
        raise MachineError("the native sandbox needs Linux on x86-64 or ARM64")
    sandbox = _bare(toolchains.own_python())
    try:
        sandbox.probe()
    except MachineError as error:
        raise MachineError(
            f"the kernel refuses the native sandbox ({error}). It needs user namespaces: see "
            "the sysctls user.max_user_namespaces, kernel.unprivileged_userns_clone and "
            "kernel.apparmor_restrict_unprivileged_userns. A container usually forbids them"
        ) from None


def prepare(requirements: Requirements, pool: Pool, say: Say) -> tuple[NativeSandbox, Environment]:
    if requirements.runtime == "stdio":
        return _with_programs(requirements, pool)
    sandbox, environment, _ = _built(requirements, pool, say)
    return sandbox, environment.model_copy(update={"sandbox": "native"})


def _built(
    requirements: Requirements, pool: Pool, say: Say
) -> tuple[NativeSandbox, Environment, Path]:
    if requirements.runtime == "python":
        runtime = toolchains.find_python(requirements.python)
        bare = _bare(runtime)
        # Python reads a .pth file as it starts, and skips a folder that is not there yet.
        python = (f"{layout.ENV}/bin/python3",)
        ready = dataclasses.replace(bare, python=python, always_cold=bool(requirements.setup))
        pins = (cache.RECIPES / "images/python.txt").read_bytes()
    else:
        runtime = toolchains.find_node()
        ready = bare = _with_node(_bare(toolchains.own_python()), runtime)
        pins = (cache.RECIPES / "images/node/package-lock.json").read_bytes()

    own = (requirements.setup, requirements.context.digest) if requirements.setup else ()
    key = cache.key(runtime.identity, pins, requirements.packages, requirements.typescript, *own)
    folder = cache.folder("environments", key)
    ready = _sharing(ready, Share(str(folder / "env"), layout.ENV))
    if not (environment := remembered(folder / FACTS)):
        with cache.building(folder):
            if not (environment := remembered(folder / FACTS)):
                if requirements.setup:
                    plan = installers.setup(
                        requirements, _built(requirements.before_setup(), pool, say)[2]
                    )
                    say("Running the task's setup commands")
                else:
                    plan = installers.packages(requirements, runtime)
                    language = requirements.runtime.title()
                    say(f"Building an environment for {language} {runtime.version}")
                _install(plan, bare, folder / "env", pool)
                environment = describe(ready, pool, requirements)
                (folder / FACTS).write_text(environment.model_dump_json(), encoding="utf-8")
    return ready, environment, folder / "env"


def _with_programs(requirements: Requirements, pool: Pool) -> tuple[NativeSandbox, Environment]:
    """The machine's own compilers, with nothing to install."""
    python = toolchains.own_python()
    found = [toolchains.find_program(name) for name in requirements.programs if name != "python3"]
    shares = {share for one in found for share in _toolchain_shares(one, one.prefix)}
    bare = _bare(python)
    # A solution gets the standard library, and not whatever this machine has installed.
    installed = filter(os.path.isdir, site.getsitepackages([python.prefix]))
    masks = [Share(str(bare.guest / "empty"), folder) for folder in installed]
    sandbox = dataclasses.replace(
        _sharing(bare, *sorted(shares - set(bare.shares)), *masks),
        python=(python.executable,),
        path=tuple(os.path.dirname(one.executable) for one in (python, *found)),
        aliases=(*bare.aliases, *((f"{share.source}/", "/opt/tools/") for share in shares)),
    )
    key = cache.key(requirements.programs, [one.identity for one in (python, *found)])
    environment = described(sandbox, pool, requirements, cache.folder("environments", key, FACTS))
    return sandbox, environment.model_copy(update={"sandbox": "native"})


def _install(plan: installers.Plan, bare: NativeSandbox, target: Path, pool: Pool) -> None:
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir(parents=True)
    target.chmod(0o755)
    if not plan.arguments["commands"]:
        return
    if os.geteuid() == 0 and _can_be(_NOBODY):
        os.chown(target, _NOBODY, _NOBODY)
    builder = _sharing(bare, Share(str(target), layout.ENV, writable=True), *plan.shares)
    certificates, variables = installers.network_settings()
    files = {**plan.files, **certificates}
    request = Request(plan.driver, plan.arguments, BUILD_LIMITS, files, variables=variables)
    execution = pool.run(builder.with_network(), request)
    if execution.exit_code:
        shutil.rmtree(target, ignore_errors=True)
        work = "a setup command" if plan.driver == "setup" else "installing packages"
        raise MachineError(f"{work} failed:\n{last_lines(execution.output)}")


def _can_be(uid: int) -> bool:
    """False for a root who is only an ordinary user in a namespace of their own."""
    ranges = [
        map(int, line.split()) for line in Path("/proc/self/uid_map").read_text().splitlines()
    ]
    return any(first <= uid < first + count for first, _, count in ranges)


def _bare(python: Toolchain) -> NativeSandbox:
    """A sandbox with this Python's standard library and nothing installed."""
    # It stays at its own path, which its binary and its extension modules may have built in.
    shares = _toolchain_shares(python, python.prefix)
    return NativeSandbox(
        launcher=python.executable,
        guest=_compiled_guest(python),
        python=(python.executable, "-S"),
        shares=shares,
        library_path=f"{python.prefix}/lib" if shares and "LD_LIBRARY_PATH" in os.environ else "",
        aliases=((f"{python.prefix}/", "/opt/python/"),) if shares else (),
    )


def _with_node(sandbox: NativeSandbox, node: Toolchain) -> NativeSandbox:
    shares = _toolchain_shares(node, _NODE)
    folder = f"{_NODE}/bin" if shares else os.path.dirname(node.executable)
    return dataclasses.replace(_sharing(sandbox, *shares), path=(folder,))


def _toolchain_shares(toolchain: Toolchain, target: str) -> tuple[Share, ...]:
    if toolchain.prefix == "/" or f"{toolchain.prefix}/".startswith("/usr/"):
        return ()
    shares = [Share(f"{toolchain.prefix}/{part}", f"{target}/{part}") for part in _TOOLCHAIN_PARTS]
    return tuple(share for share in shares if os.path.isdir(share.source))


def _sharing(sandbox: NativeSandbox, *shares: Share) -> NativeSandbox:
    return dataclasses.replace(sandbox, shares=(*sandbox.shares, *shares))


def _compiled_guest(python: Toolchain) -> Path:
    """A copy of the guest that any user can read, with bytecode for this Python."""
    folder = cache.folder("guests", cache.key(tree.digest(cache.guest()), python.version))
    done = folder / "complete"
    if not done.exists():
        with cache.building(folder):
            if not done.exists():
                _copy_guest(folder, python)
                done.touch()
    return folder


def _copy_guest(folder: Path, python: Toolchain) -> None:
    for name, file in cache.guest().items():
        path = folder / layout.PACKAGE / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(file.data)
    (folder / "empty").mkdir(exist_ok=True)
    command = [python.executable, "-I", "-m", "compileall", "-q", "-d", layout.GUEST, str(folder)]
    subprocess.run(command, capture_output=True, check=False)  # Without bytecode it is only slower.
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
