"""Errors that a user can act on. The command line prints these without a traceback."""


class NktError(Exception):
    """The base of every error that this package raises on purpose.

    Example:
        >>> try:
        ...     nkt_hf.load("scifact")
        ... except nkt_hf.NktError as error:
        ...     print(error)
        The catalog has no dataset named 'scifact'. Did you mean scifact_sent or scifact_para?
    """


class DataError(NktError, ValueError):
    """Rows or a file cannot be used as they are."""


class RowError(DataError):
    """One row cannot be used, though the others can.

    `number` counts from 0 among the rows at hand. The row's `claim` and `id` let a command find its line in a file.
    """

    def __init__(self, number: int, problem: str, claim: str | None = None, id: str | None = None) -> None:
        super().__init__(number, problem, claim, id)
        self.number = number
        self.problem = problem
        self.claim = claim
        self.id = id

    def __str__(self) -> str:
        name = "" if self.id is None else f" (id {self.id})"
        return f"Row {self.number}{name}: {self.problem}"


class LabelError(DataError):
    """A label's spelling is not a known one, and no mapping was given for it."""

    def __init__(self, place: str, label: str, problem: str) -> None:
        super().__init__(place, label, problem)
        self.place = place
        self.label = label
        self.problem = problem

    def __str__(self) -> str:
        return f"{self.place}: {self.problem}"


class OptionError(NktError, ValueError):
    """An argument or flag has a value that cannot work."""


class MissingFileError(NktError, FileNotFoundError):
    """A file is not where it should be."""


class DownloadError(NktError):
    """A download failed, or its content is not the published file."""


class CheckpointError(NktError):
    """A model cannot be loaded, or cannot do what was asked."""


class HubError(NktError):
    """The Hugging Face Hub cannot be written to."""


class MissingExtraError(NktError, ImportError):
    """An optional dependency is not installed."""


class DiskError(NktError, OSError):
    """A result cannot be written."""
