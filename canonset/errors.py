"""The errors that canonset raises. Each message is written for the person who reads it."""


class CanonsetError(Exception):
    """Anything that canonset refuses or cannot do."""


class InputError(CanonsetError):
    """An argument, a record or a settings file that cannot be used. Exit status 2."""


class MachineError(CanonsetError):
    """This machine cannot run a task, which does not make the task invalid. Exit status 3."""


class InstallError(MachineError):
    """An environment could not be resolved or built, or its test runner does not start."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output  # what the tool printed


class SandboxLostError(MachineError):
    """A sandbox stopped in the middle of a run. The run may succeed if it is tried again."""


class EngineAbsentError(MachineError):
    """No Docker engine answers. It may be restarting."""


class MalformedError(CanonsetError):
    """One task is not well formed. It becomes a finding, and the other tasks still run."""


class StoppedError(CanonsetError):
    """The whole run cannot go on, through no fault of any task. Exit status 3."""
