"""The server's limits. Each limit is a flag of `nkt serve`."""

from dataclasses import asdict, dataclass

from nkt_hf.errors import OptionError


@dataclass(frozen=True)
class Limits:
    """A request that exceeds one of these is refused at once.

    Attributes:
        max_body: The most bytes in a request.
        max_rows: The most rows, passages, sources or claims in a request.
        max_queue: The most requests that may be waiting or running.
    """

    max_body: int = 2**20
    max_rows: int = 256
    max_queue: int = 64

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if value < 1:
                raise OptionError(f"{name} must be at least 1, not {value}.")

    def check_rows(self, count: int, what: str) -> None:
        if count > self.max_rows:
            raise OptionError(
                f"The request has {count:,} {what}, and max_rows is {self.max_rows:,}. Send it in several parts."
            )
