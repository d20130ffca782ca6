"""Errors raised while evaluating a sheet."""


class UnknownCellError(LookupError):
    def __init__(self, name):
        super().__init__(f"no cell named {name!r}")
        self.name = name


class CycleError(Exception):
    def __init__(self, path):
        self.path = list(path)
        super().__init__(" -> ".join(self.path))
