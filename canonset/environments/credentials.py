"""Keeps the credentials in an index's or a proxy's address out of messages and images."""

import json
import re
import shlex
from collections.abc import Iterable, Mapping

_USER_INFO = re.compile(r"(?<=://)[^/\s]+@")
# Docker records build arguments in an image's history, except for its predefined proxy arguments.
# Its API has no other way to hand a secret to a build without BuildKit, so one of those carries it.
_CARRIER = "FTP_PROXY"
_UNPACK = f'eval "${_CARRIER}"'


def without(text: str) -> str:
    """Remove the user and the password from each address in the text."""
    return _USER_INFO.sub("", text)


def masked(output: str, values: Iterable[str]) -> str:
    """Hide the credentials of the addresses in `values`, wherever a tool has printed them."""
    for found in {found for value in values for found in _USER_INFO.findall(value)}:
        output = output.replace(f"://{found}", "://****@")
    return output


def kept_out_of_history(
    dockerfile: str, arguments: Mapping[str, str]
) -> tuple[str, dict[str, str]]:
    """Return a Dockerfile and arguments with which the steps see the same variables as before."""
    secret = {name: value for name, value in arguments.items() if _USER_INFO.search(value)}
    if not secret:
        return dockerfile, dict(arguments)
    declarations, lines, is_declared = {f"ARG {name}" for name in secret}, [], False
    for line in dockerfile.split("\n"):
        if line in declarations:
            is_declared = True
        else:
            lines.append(_unpacking(line) if is_declared and line.startswith("RUN ") else line)
    # As with ARG, a variable that the image sets itself wins.
    script = [f'[ "${name}" ] || export {name}={shlex.quote(secret[name])}' for name in secret]
    others = {name: value for name, value in arguments.items() if name not in secret}
    return "\n".join(lines), {**others, _CARRIER: "; ".join([f"unset {_CARRIER}", *script])}


def _unpacking(step: str) -> str:
    command = step.removeprefix("RUN ")
    if not command.startswith('["'):
        return f"RUN {_UNPACK}; {command}"
    return "RUN " + json.dumps(["sh", "-c", f'{_UNPACK}; exec "$@"', "sh", *json.loads(command)])
