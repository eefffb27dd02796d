"""What the server takes on. Each limit is a flag of `nkt serve`."""

from dataclasses import asdict, dataclass

from nkt_hf.errors import OptionError


@dataclass(frozen=True)
class Limits:
    """A request that passes one of these is refused at once.

    Attributes:
        max_body: The bytes of a request.
        max_rows: Its rows, passages or sources, and the claims of its text.
        max_queue: The requests that are waiting or being answered.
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
