from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    # A command builds the validators of only those types that it uses.
    model_config = ConfigDict(frozen=True, defer_build=True)

    def to_json(self) -> str:
        """As one line, whatever a reader takes for the end of a line."""
        line = self.model_dump_json()
        if not line.isascii():
            for separator in "\x85\u2028\u2029":
                line = line.replace(separator, f"\\u{ord(separator):04x}")
        return line
