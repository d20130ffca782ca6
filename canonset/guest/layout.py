"""The user, paths and variables that a task sees."""

import os

UID = 10001
USER = "sandbox"

PACKAGE = "_canonset"
_IS_INSIDE = __package__ == PACKAGE

TESTBED = "/testbed"
HOME = "/home/sandbox"
# A file can be moved or linked only within one mount, so these folders share one.
DISK = {"/tmp": 0o1777, "/var/tmp": 0o1777, HOME: 0o755, TESTBED: 0o755}
# A container cannot have that mount as its root. It is /tmp there, and the others are links.
CONTAINER_LINKS = {"/var/tmp": "/tmp/var-tmp", HOME: "/tmp/home", TESTBED: "/tmp/testbed"}
# Test runners compare paths with the working folder, so inside a sandbox this is a real path.
TREE = os.path.realpath(TESTBED) if _IS_INSIDE else TESTBED
SHARED_MEMORY = "/dev/shm"
WRITABLE = (*DISK, SHARED_MEMORY)
FILES_PER_MB = 256  # how many files a writable mount may hold, for each megabyte of its size

# The native sandbox shows these folders of the host.
SYSTEM = (
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32",
    "/nix/store", "/home/linuxbrew/.linuxbrew",
)  # fmt: skip
# Projects are often checked out here, and the sandbox must not see them.
MASKED = ("/usr/src", "/usr/local/src")

NEXT_ROOT = "/.next"  # where a native run builds its root
RUN = "/run/canonset"
EVENTS = f"{RUN}/events"  # a named pipe

ENV = "/opt/env"
PRODUCTS = f"{ENV}/products"  # what `setup` commands added to the tree
PROGRAMS = (f"{ENV}/bin", f"{ENV}/node_modules/.bin", f"{PRODUCTS}/node_modules/.bin")
GUEST = "/opt/canonset"
NODE_SCRIPTS = f"{GUEST}/{PACKAGE}/node"
NODE_LOADERS = {  # The options with which Node compiles TypeScript, to either kind of module.
    "esm": ["--import", f"{NODE_SCRIPTS}/register.mjs"],
    "cjs": ["--require", f"{NODE_SCRIPTS}/commonjs.cjs"],
}

VARIABLES = {
    "HOME": HOME,
    "USER": USER,
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "PYTHONDONTWRITEBYTECODE": "1",
}

CARGO_HOME = f"{HOME}/.cargo"
CARGO_TARGET = f"{CARGO_HOME}/target"
CARGO_VARIABLES = {
    "CARGO_HOME": CARGO_HOME,
    "CARGO_TARGET_DIR": CARGO_TARGET,
    "CARGO_NET_OFFLINE": "true",
    "CARGO_TERM_COLOR": "never",
    # Nothing is built twice or debugged here, so these would only cost time and disk.
    "CARGO_INCREMENTAL": "0",
    "CARGO_PROFILE_DEV_DEBUG": "0",
    "CARGO_PROFILE_TEST_DEBUG": "0",
}


def with_testbed(text: str) -> str:
    """Call the tree /testbed, so that a test's id is the same in every sandbox."""
    return text.replace(CONTAINER_LINKS[TESTBED], TESTBED)
