"""Telling that two versions of a Python file differ only in the names of local variables."""

import inspect
import warnings
from types import CodeType

_FILE = "<canonset hunk>"
warnings.filterwarnings("ignore", module=_FILE)  # A task's odd escapes are not worth a warning.


def is_only_a_rename(old: bytes, new: bytes) -> bool:
    """Bytecode refers to a local variable by its number, so a new name leaves it as it was."""
    if b"locals()" in new or b"vars()" in new:
        return False
    try:
        before, after = (compile(data, _FILE, "exec", dont_inherit=True) for data in (old, new))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return _behaviour(before) == _behaviour(after)


def _behaviour(code: CodeType) -> tuple[object, ...]:
    constants = [_behaviour(c) if isinstance(c, CodeType) else repr(c) for c in code.co_consts]
    signature = inspect.getargs(code), code.co_posonlyargcount, code.co_argcount, code.co_flags
    return code.co_name, signature, code.co_code, code.co_exceptiontable, code.co_names, constants
