"""Where each language keeps its tests. A commit is split by these, before its runner is known."""

from canonset.projects.conventions.base import Conventions
from canonset.projects.conventions.go import GoConventions
from canonset.projects.conventions.javascript import JavaScriptConventions
from canonset.projects.conventions.others import CConventions, JvmConventions, OtherConventions
from canonset.projects.conventions.python import PythonConventions
from canonset.projects.conventions.rust import RustConventions

LANGUAGES: tuple[type[Conventions], ...] = (
    *(PythonConventions, JavaScriptConventions, GoConventions, RustConventions),
    *(JvmConventions, CConventions, OtherConventions),
)


def of(path: str) -> type[Conventions]:
    """The conventions that apply to this file. Data of no language has the general ones."""
    return next((one for one in LANGUAGES if one.files.search(path)), Conventions)
