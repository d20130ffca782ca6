"""Files under one root folder, addressed by keys such as ``2024/report.pdf``."""

import shutil
from pathlib import Path


class FileStore:
    def __init__(self, root):
        self.root = Path(root)

    def _path(self, key):
        return self.root / key

    def read(self, key):
        return self._path(key).read_bytes()

    def write(self, key, data):
        path = self._path(key)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)

    def exists(self, key):
        return self._path(key).is_file()

    def delete(self, key):
        self._path(key).unlink()

    def copy(self, source, target):
        destination = self.root / target
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(self.root / source, destination)
