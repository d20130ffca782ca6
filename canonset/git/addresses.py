"""The ways to name a repository: a URL, or the path of a clone."""

import re

_HOST = r"(?:\w[\w.-]*|\[[0-9a-fA-F:]+\])"
_USER = r"\w[\w.-]*@"
_PATH = r"[\w~%+./][\w~%+./@=,-]*"
# A task may come from a stranger, so nothing here can be taken for an option or name a helper.
_PLAIN_URL = re.compile(
    rf"(?:(?:https?://|git://|ssh://(?:{_USER})?){_HOST}(?::[0-9]+)?/|{_USER}{_HOST}:){_PATH}",
    re.ASCII,
)
_REMOTE = re.compile(r"(?!file://)[^/]{2,}:")  # git's own rule, except for a drive's letter
_CREDENTIALS = re.compile(r"(?<=://).*@(?=[^@]*/)|[?#].*", re.DOTALL)


def is_url(address: str) -> bool:
    """Whether it is a URL that is safe to give to git, and that holds no credentials."""
    return bool(_PLAIN_URL.fullmatch(address))


def is_path(address: str) -> bool:
    return not _REMOTE.match(address) and not address.startswith("-") and address.isprintable()


def is_usable(address: str) -> bool:
    return is_url(address) or is_path(address)


def url_of(address: str) -> str:
    """The address as a URL without credentials, or nothing if it is no such URL."""
    return next(filter(is_url, (address, _CREDENTIALS.sub("", address))), "")


def name_of(address: str) -> str:
    """The repository's name, which is the last part of its address."""
    if not is_path(address):
        address = re.sub(r"(?<=://)[^/]*@|[?#].*", "", address, flags=re.DOTALL)  # credentials
    name = re.split(r"[/:\\]", re.sub(r"/?\.git/*$|/+$", "", address))[-1]
    return re.sub(r"[^\w.-]+", "-", name).strip(".-") or "repository"


def full_name_of(address: str) -> str:
    """OWNER/NAME, as GitHub and SWE-bench write it. A path has no owner."""
    if not is_url(address):
        return name_of(address)
    path = re.sub(r"^\w+://[^/]*|^[^:]*:|/?\.git/*$", "", address)
    return "/".join(path.strip("/").split("/")[-2:])


def public(address: str) -> str:
    """The address as a row may hold it: with no credentials, and no folder of this machine."""
    if is_path(address):
        return address if re.fullmatch(r"(?:\.\./)*[^/\\]*/?", address) else name_of(address)
    return url_of(address) or "unusable:"
