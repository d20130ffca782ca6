"""What a task requires of its sandbox, and the interface of the toolchains that provide it."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from canonset.errors import MachineError
from canonset.guest import layout
from canonset.model import tree
from canonset.model.candidate import Feature
from canonset.model.config import Limits
from canonset.model.row import Environment
from canonset.model.tree import Tree
from canonset.sandbox.native import NativeSandbox, Share

Say = Callable[[str], None]  # Shows the user a line about slow work.

BUILD_LIMITS = Limits(run_seconds=3600, memory_mb=1 << 15, processes=4096, disk_mb=1 << 15)
IMAGE_PYTHON = "3.12"  # The version in an image, for a task that names none.
SUPERVISOR = f"{layout.GUEST}/python"  # The Python that runs the guest in an image.
PIP_VARIABLES = ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST")
NPM_VARIABLES = ("npm_config_registry", "NPM_CONFIG_REGISTRY")
GO_VARIABLES = ("GOPROXY", "GONOPROXY", "GOPRIVATE", "GOSUMDB", "GONOSUMDB", "GOINSECURE")


@dataclass(frozen=True)
class Context:
    """The files that `setup` commands or a Dockerfile see. Contexts compare by digest."""

    digest: str = ""
    files: Tree = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def of(cls, files: Tree) -> "Context":
        return cls(tree.digest(files), files)


class Requirements(NamedTuple):
    """What a task's sandbox must have. Tasks with equal requirements share an environment."""

    toolchain: "Toolchain"
    python: str = ""
    packages: tuple[str, ...] = ()
    typescript: bool = False
    programs: tuple[str, ...] = ()  # The compilers and interpreters that must be on PATH.
    setup: tuple[str, ...] = ()
    image: str = ""
    dockerfile: bytes = b""
    context: Context = Context()
    tools: tuple[str, ...] = ()  # If any, a row names these as its runtime, and not the toolchain.
    manifests: Context = Context()  # What `Toolchain.manifests` took from the task's trees.

    @property
    def has_own_image(self) -> bool:
        return bool(self.image or self.dockerfile)

    @property
    def key(self) -> "Requirements":
        """An equal copy without the contexts' files, small enough to keep as a cache key."""
        context, manifests = Context(self.context.digest), Context(self.manifests.digest)
        return self._replace(context=context, manifests=manifests)

    def before_setup(self) -> "Requirements":
        """The environment that `setup` starts from, which many tasks can share."""
        return self._replace(setup=(), packages=self.packages + self.toolchain.setup_tools(self))


class NativePlan(NamedTuple):
    """How to make a native environment from the programs that were found on this machine."""

    sandbox: NativeSandbox
    key: tuple[object, ...]  # The environment is built again when any of this changes.
    title: str = ""  # For example "Python 3.12.4".
    # These fill `layout.ENV`. They run with the network, in a copy of the folder images/,
    # to which the requirements' manifests are added as manifests/.
    # With None, the environment has no such folder.
    commands: list[list[str]] | None = None
    installers: Callable[[], list[Share]] = list  # Finds the programs that only the commands need.


@dataclass(frozen=True)
class Toolchain:
    """Everything about an environment that depends on the language.

    A toolchain has no state: instances of one class are equal, hashable and picklable.
    """

    name: ClassVar[str]  # Its image is built from Dockerfile.NAME, and has NAME in its tag.
    features: ClassVar[frozenset[Feature]] = frozenset({"hash-seed"})  # What an audit can vary.
    describer: ClassVar[str] = "programs"  # A key of the table in `guest.drivers.describe`.
    has_python: ClassVar[bool] = False  # Whether a task may set `python` and `pythonpath`.
    forks_runs: ClassVar[bool] = False  # Whether task code can run in a fork of a warm worker.
    variables: ClassVar[Mapping[str, str]] = {}  # What its programs need in an episode.

    def native(self, requirements: Requirements) -> NativePlan:
        """Find the toolchain on this machine, or raise MachineError with the cure."""
        raise MachineError(f"the toolchain {self.name} needs --sandbox docker")

    def base_image(self, requirements: Requirements) -> str:
        """The image on which canonset builds its own. The default has a Python for the guest."""
        default = f"python:{requirements.python or IMAGE_PYTHON}-slim-bookworm"
        return os.environ.get("CANONSET_PYTHON_IMAGE") or default

    def install_steps(self, requirements: Requirements) -> list[str]:
        """The Dockerfile steps that install `requirements.packages`."""
        raise MachineError(f"the toolchain {self.name} cannot install packages")

    def manifests(self, trees: Sequence[Tree]) -> Tree:
        """The files that say what to fetch for these trees, such as their lock files."""
        return {}

    def fetch_steps(self, requirements: Requirements) -> list[str]:
        """The Dockerfile steps that fetch what the context's folder manifests/ asks for."""
        return []

    def adoption_script(self, requirements: Requirements) -> str:
        """A shell script that adds our tools to a task's own image. `$0` is the folder images/."""
        return ""

    def worker_python(self, requirements: Requirements) -> tuple[tuple[str, ...], bool]:
        """The command that starts a container's Python, and whether its runs must all be cold."""
        return (SUPERVISOR, "-S"), False

    def check_image(self, requirements: Requirements, found: Environment) -> None:
        """Raise MachineError if the image has the wrong version of the language."""

    def setup_tools(self, requirements: Requirements) -> tuple[str, ...]:
        """The packages that `setup` commands expect, beyond the task's own."""
        return ()

    def for_task(self, requirements: Requirements, start: Tree) -> "Toolchain":
        """The toolchain that builds a task's environment, when its runner names this one."""
        return self


def manifest_files(requirements: Requirements) -> Tree:
    """The manifests, at the paths where a build finds them."""
    return {f"manifests/{path}": file for path, file in requirements.manifests.files.items()}


def last_lines(output: str) -> str:
    return "\n".join(output.strip().splitlines()[-12:])
