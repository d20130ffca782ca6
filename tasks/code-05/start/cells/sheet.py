"""A sheet of constants and formulas."""

from cells.errors import UnknownCellError


class Sheet:
    def __init__(self):
        self._formulas = {}

    def set(self, name, value):
        """Make ``name`` a constant."""
        self.define(name, lambda read: value)

    def define(self, name, formula):
        """Make ``name`` the result of ``formula(read)``."""
        self._formulas[name] = formula

    def remove(self, name):
        """Remove ``name``, if it is there."""
        self._formulas.pop(name, None)

    def get(self, name):
        """Return the value of ``name``."""
        if name not in self._formulas:
            raise UnknownCellError(name)
        return self._formulas[name](self.get)
