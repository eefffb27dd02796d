import threading
from concurrent.futures import wait

import pytest

from nkt_hf.errors import RowError
from nkt_hf.serving import batching
from nkt_hf.serving.batching import Batcher


class Held:
    """Work that notes its batches, and holds the first until it is let go."""

    def __init__(self):
        self.batches, self.started, self.go = [], threading.Event(), threading.Event()

    def __call__(self, items):
        self.batches.append(items)
        self.started.set()
        assert self.go.wait(60)
        if "bad" in items:
            raise RowError(items.index("bad"), "it is bad.")
        return [item * 2 for item in items]


@pytest.fixture
def busy():
    """Give the work, and a function that submits to a batcher which is in the middle of a turn."""
    batcher, work = Batcher(budget=4), Held()

    def submit(items):
        return batcher.submit(work, list(items), [1] * len(items))

    submit("0")
    assert work.started.wait(60)
    yield work, submit
    work.go.set()
    batcher.close()


def test_callers_share_batches_and_a_long_one_starves_nobody(busy):
    work, submit = busy
    long, short, other = submit("abcdefghij"), submit("X"), submit("Y")
    work.go.set()
    assert long.result(60) == [letter * 2 for letter in "abcdefghij"]
    assert (short.result(), other.result()) == (["XX"], ["YY"])
    assert ["".join(batch) for batch in work.batches] == ["0", "abXY", "cdef", "ghij"]


def test_a_caller_who_comes_straight_back_joins_the_next_batch(busy, monkeypatch):
    work, submit = busy
    monkeypatch.setattr(batching, "_LINGER", 1e7)
    waiting = submit("a")
    work.go.set()
    assert not wait([waiting], timeout=0.2).done
    assert submit("b").result(60) == ["bb"] and work.batches == [["0"], ["a", "b"]]


def test_a_bad_row_fails_only_its_caller_and_has_its_own_number(busy):
    work, submit = busy
    bad, good = submit([*"abc", "bad"]), submit("wxyz")
    work.go.set()
    assert good.result(60) == ["ww", "xx", "yy", "zz"]
    assert str(bad.exception(60)) == "Row 3: it is bad."


def test_the_work_of_a_caller_who_left_is_dropped(busy):
    work, submit = busy
    submit("abc").cancel()
    last = submit("z")
    work.go.set()
    assert (last.result(60), work.batches) == (["zz"], [["0"], ["z"]])
