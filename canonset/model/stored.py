"""A tree's files as they stand in a row."""

import base64

from canonset.errors import MalformedError
from canonset.model.row import StoredFile
from canonset.model.tree import File, Tree, check_path


def store(tree: Tree) -> list[StoredFile]:
    return [_store(path, tree[path]) for path in sorted(tree)]


def _store(path: str, file: File) -> StoredFile:
    if file.mode == "link":
        return StoredFile(path=path, encoding="link", content=file.data.decode(errors="replace"))
    executable = file.mode == "executable"
    try:
        if b"\0" not in file.data:
            content = file.data.decode()
            return StoredFile(path=path, encoding="utf-8", content=content, executable=executable)
    except UnicodeDecodeError:
        pass
    content = base64.b64encode(file.data).decode()
    return StoredFile(path=path, encoding="base64", content=content, executable=executable)


def restore(files: list[StoredFile]) -> Tree:
    tree = {}
    for stored in files:
        check_path(stored.path)
        if stored.path in tree:
            raise MalformedError(f"{stored.path} is listed twice")
        try:
            encoded = stored.encoding == "base64"
            content = stored.content
            data = base64.b64decode(content, validate=True) if encoded else content.encode()
        except ValueError:
            raise MalformedError(f"{stored.path}: its content is not {stored.encoding}") from None
        if stored.encoding == "link":
            tree[stored.path] = File(data, "link")
        else:
            tree[stored.path] = File(data, "executable" if stored.executable else "file")
    return tree
