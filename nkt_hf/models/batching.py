"""Run a stock model in batches of similar length, so that little time is spent on padding."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from nkt_hf.progress import tracked

T = TypeVar("T")
R = TypeVar("R")


def map_by_length(
    function: Callable[[list[T]], Iterable[R]], items: Sequence[T], lengths: Iterable[int], batch_size: int, title: str
) -> list[R]:
    """Call `function` on batches of items, shortest first. Return its results in the order of `items`."""
    order = sorted(range(len(items)), key=list(lengths).__getitem__)
    results: dict[int, R] = {}
    for start in tracked(range(0, len(order), batch_size), title, "batches"):
        batch = order[start : start + batch_size]
        results.update(zip(batch, function([items[index] for index in batch]), strict=True))
    return [results[index] for index in range(len(items))]
