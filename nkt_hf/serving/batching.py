"""Run the model in one thread, on batches that all waiting callers share."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from nkt_hf.errors import RowError
from nkt_hf.progress import without_progress

# Takes items, and returns a result for each.
Work = Callable[[list[Any]], Sequence[Any]]
# After a turn, wait at most this share of its duration for the answered callers to send their next requests.
_LINGER = 0.1


@dataclass(eq=False)
class _Job:
    """One caller's items, of which the first `len(results)` are done."""

    work: Work
    items: Sequence[Any]
    costs: Sequence[int]
    results: list[Any] = field(default_factory=list)
    future: Future[list[Any]] = field(default_factory=Future)


class Batcher:
    """Works in turns. A turn takes one item from each caller in rotation, until its budget is spent.

    A short request therefore waits for a turn or two, however long the requests before it are. After a turn, the
    batcher waits briefly for new requests, or else batches would be half full.

    Args:
        budget: The total cost of the items in one turn.
    """

    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._jobs: deque[_Job] = deque()
        self._changed = threading.Condition()
        self._is_closing = False
        self._thread = threading.Thread(target=self._run, name="nkt-model", daemon=True)
        self._thread.start()

    def submit(self, work: Work, items: Sequence[Any], costs: Sequence[int]) -> Future[list[Any]]:
        """Return the future of the items' results. Cancelling it drops the items that are not yet done."""
        job = _Job(work, items, costs)
        if not items:
            job.future.set_result([])
            return job.future
        with self._changed:
            self._jobs.append(job)
            self._changed.notify()
        return job.future

    def close(self) -> None:
        """Finish what was submitted, and stop."""
        with self._changed:
            self._is_closing = True
            self._changed.notify()
        self._thread.join()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._jobs or self._is_closing)
                if not self._jobs:
                    return
                shares = self._next_turn()
            start = time.monotonic()
            with without_progress():
                self._take_turn(shares)
            self._end_turn(shares, _LINGER * (time.monotonic() - start))

    def _end_turn(self, shares: dict[_Job, int], longest_wait: float) -> None:
        with self._changed:
            callers = len(self._jobs) + len(shares)
            self._jobs.extend(job for job in shares if not job.future.done())
            self._changed.wait_for(lambda: len(self._jobs) >= callers or self._is_closing, longest_wait)

    def _next_turn(self) -> dict[_Job, int]:
        """Take the first job and those with the same work off the queue. Return how many items each gets done."""
        waiting = [job for job in self._jobs if not job.future.cancelled()]
        rotation = deque(job for job in waiting if job.work == waiting[0].work)
        shares: dict[_Job, int] = {}
        spent = 0
        while rotation and spent < self._budget:
            job = rotation.popleft()
            place = len(job.results) + shares.get(job, 0)
            spent += job.costs[place]
            shares[job] = shares.get(job, 0) + 1
            if place + 1 < len(job.items):
                rotation.append(job)
        self._jobs = deque(job for job in waiting if job not in shares)
        return shares

    def _take_turn(self, shares: dict[_Job, int]) -> None:
        """If a shared batch fails, each caller's part is run alone, and only the one at fault gets the error."""
        if not shares:
            return
        first = next(iter(shares))
        items = [item for job, count in shares.items() for item in job.items[len(job.results) :][:count]]
        try:
            results = iter(first.work(items))
        except Exception as error:
            if len(shares) > 1:
                for job, count in shares.items():
                    self._take_turn({job: count})
                return
            if isinstance(error, RowError):
                error = RowError(len(first.results) + error.number, error.problem)
            with suppress(InvalidStateError):  # The caller has cancelled it.
                first.future.set_exception(error)
            return
        for job, count in shares.items():
            job.results += [next(results) for _ in range(count)]
            if len(job.results) == len(job.items):
                with suppress(InvalidStateError):
                    job.future.set_result(job.results)
