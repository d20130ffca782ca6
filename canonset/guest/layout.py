"""The user, paths and variables that a task sees. They are the same in every sandbox."""

UID = 10001
USER = "sandbox"

TREE = "/testbed"
HOME = "/home/sandbox"
WRITABLE = (TREE, HOME, "/tmp", "/dev/shm")
FILES_PER_MB = 256  # how many files a writable folder may hold, for each megabyte of its size

ENV = "/opt/env"
PRODUCTS = f"{ENV}/products"  # what `setup` commands added to the tree
PROGRAMS = (f"{ENV}/bin", f"{ENV}/node_modules/.bin", f"{PRODUCTS}/node_modules/.bin")
GUEST = "/opt/canonset"
PACKAGE = "_canonset"
LAYER = "/opt/layer"

VARIABLES = {
    "HOME": HOME,
    "USER": USER,
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "PYTHONDONTWRITEBYTECODE": "1",
}
