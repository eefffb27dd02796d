"""Show the progress of long work: as a bar in a terminal or a notebook, and as plain lines in a redirected log."""

import logging
import time
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Self, TypeVar

from tqdm.auto import tqdm

logger = logging.getLogger(__name__)

T = TypeVar("T")
SECONDS_BETWEEN_LINES = 30.0
_SECONDS_BEFORE_A_BAR = 2
_is_part_of_more = ContextVar("is_part_of_more", default=False)


class Progress:
    """A progress counter. It shows nothing if the level of the `nkt_hf` logger is WARNING or higher.

    Args:
        title: What is being done.
        total: How many units there are, if that is known.
        unit: What is counted, in the plural.
        done: How many were already done by an interrupted run.
        hidden: Show nothing, for example on ranks other than 0.
    """

    def __init__(self, title: str, total: int | None, unit: str, done: int = 0, hidden: bool = False) -> None:
        self.title, self.total, self.unit, self.done = title, total, unit, done
        self._hidden = hidden or _is_part_of_more.get() or logging.getLogger("nkt_hf").level >= logging.WARNING
        self._last_line = time.monotonic()
        self._bar = tqdm(
            desc=title,
            total=total,
            initial=done,
            unit=f" {unit}",
            unit_scale=unit == "bytes",
            delay=_SECONDS_BEFORE_A_BAR,
            leave=False,
            disable=True if self._hidden else None,  # None draws a bar only where there is a terminal.
        )

    def advance(self, count: int = 1) -> None:
        self.done += count
        self._bar.total = self.total  # A download's size is set once its headers arrive.
        self._bar.update(count)
        is_due = time.monotonic() - self._last_line >= SECONDS_BETWEEN_LINES
        if is_due and self._bar.disable and not self._hidden:
            of_total = f" of {self.total:,}" if self.total else ""
            logger.info("%s: %s%s %s.", self.title, f"{self.done:,}", of_total, self.unit)
            self._last_line = time.monotonic()

    # With `update` and `reset`, pooch can use this as a tqdm bar.
    update = advance

    def reset(self) -> None:
        self.done = self._bar.n = 0

    def close(self) -> None:
        self._bar.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def tracked(items: Iterable[T], title: str, unit: str, total: int | None = None) -> Iterator[T]:
    """Yield the items, and show how many are done."""
    if total is None and isinstance(items, Sized):
        total = len(items)
    with Progress(title, total, unit) as progress:
        for item in items:
            yield item
            progress.advance()


@contextmanager
def without_progress() -> Iterator[None]:
    """Hide progress within the block, for a step of a larger task that shows its own."""
    token = _is_part_of_more.set(True)
    try:
        yield
    finally:
        _is_part_of_more.reset(token)
