from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    # A command builds the validators of only those types that it uses.
    model_config = ConfigDict(frozen=True, defer_build=True)
