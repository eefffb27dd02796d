"""Errors that a user can act on. The command line prints these without a traceback."""


class NktError(Exception):
    """The base of every error that this package raises on purpose."""


class DataError(NktError, ValueError):
    """Rows or a file cannot be used as they are."""


class OptionError(NktError, ValueError):
    """An argument or flag has a value that cannot work."""


class MissingFileError(NktError, FileNotFoundError):
    """A file is not where it should be."""


class DownloadError(NktError):
    """A download failed, or is not the published file."""


class CheckpointError(NktError):
    """A model cannot be loaded, or cannot do what was asked."""


class HubError(NktError):
    """The Hugging Face Hub cannot be written to."""


class MissingExtraError(NktError, ImportError):
    """An optional part is not installed."""


class DiskError(NktError, OSError):
    """A result cannot be written."""
