"""Measure `nkt serve` on loopback, beside the library in the same run.

python -m benchmarks.serving rate                  # One caller and 16, then ten times the load that it holds.
python -m benchmarks.serving memory --model MODEL  # 10,000 requests, each with a text of its own.
python -m benchmarks.serving stall                 # Short requests, while one of nearly 1 MiB is answered or refused.
"""

import argparse
import re
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np
import psutil
import requests

import nkt_hf
from nkt_hf.serving.limits import Limits

_CALLERS = 16
_OVERLOAD, _OVERLOAD_SECONDS = 10, 10
_LONG_CHARACTERS = 850_000
_sessions = threading.local()


@contextmanager
def _server(model: str | None) -> Iterator[tuple[str, psutil.Process]]:
    command = [sys.executable, "-m", "nkt_hf", "serve", "--port", "0", *(["--model", model] if model else [])]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        addresses = (re.search(r"Listening on (\S+\d)", line) for line in process.stderr)
        url = next(found[1] for found in addresses if found)
        threading.Thread(target=process.stderr.read, daemon=True).start()
        try:
            yield url, psutil.Process(process.pid)
        finally:
            process.terminate()


def _post(url: str, body: dict[str, Any]) -> int:
    if not hasattr(_sessions, "own"):
        _sessions.own = requests.Session()
    return int(_sessions.own.post(url, json=body, timeout=600).status_code)


def _timed(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def _percentiles(seconds: Any) -> str:
    return "median {:.0f} ms, 99th percentile {:.0f} ms".format(*1000 * np.percentile(seconds, [50, 99]))


def rate(flags: argparse.Namespace) -> None:
    rows = nkt_hf.load("starter", "train").select_columns(["claim", "evidence"]).to_list()[: flags.rows]
    verifier = nkt_hf.Verifier.from_pretrained(flags.model)
    with _server(flags.model) as (url, _):

        def served(row: dict[str, str]) -> tuple[float, int]:
            return _timed(_post, f"{url}/v1/verify", {"rows": [row]})

        def direct(some: list[dict[str, str]]) -> float:
            return _timed(lambda: list(verifier.stream(some)))[0]

        served(rows[0]), direct(rows[:1])
        library, alone = zip(*((direct([row]), served(row)[0]) for row in rows), strict=True)
        print(f"One caller: {_percentiles(alone)}. The library: {_percentiles(library)}.")
        print(f"  The medians' ratio is {np.median(alone) / np.median(library):.2f}.", flush=True)

        shares, waits = [], []
        with ThreadPoolExecutor(_CALLERS) as pool:
            for _ in range(3):
                seconds, answers = _timed(lambda: list(pool.map(served, rows)))
                assert {status for _, status in answers} == {200}
                shares.append(direct(rows) / seconds)
                waits += [wait for wait, _ in answers]
        rounds = ", ".join(f"{share:.0%}" for share in shares)
        print(f"{_CALLERS} callers get {rounds} of the library's batched rate, in three rounds: {_percentiles(waits)}.")
        _overload(url, served, rows, per_second=_OVERLOAD * len(rows) / seconds)


def _overload(url: str, served: Callable[[Any], tuple[float, int]], rows: list[Any], per_second: float) -> None:
    sent, health = [], []
    with ThreadPoolExecutor(2 * Limits.max_queue) as pool:
        start = time.perf_counter()
        for number in range(int(per_second * _OVERLOAD_SECONDS)):
            time.sleep(max(0, start + number / per_second - time.perf_counter()))
            sent.append(pool.submit(served, rows[number % len(rows)]))
            if number % 10 == 0:
                health.append(pool.submit(_timed, lambda: requests.get(f"{url}/health", timeout=60).raise_for_status()))
    by_status = defaultdict(list)
    for seconds, status in (one.result() for one in sent):
        by_status[status].append(seconds)
    print(f"At {_OVERLOAD} times that rate, /health: {_percentiles([one.result()[0] for one in health])}.")
    for status, waits in by_status.items():
        print(f"  {len(waits):,} answers with {status}: {_percentiles(waits)}.")
    print(f"  The next request gets {served(rows[0])[1]}.")


def memory(flags: argparse.Namespace) -> None:
    """One request in ten is a text with a source that the server has not seen."""
    rows = nkt_hf.load("starter", "train").to_list()
    source = " ".join(row["evidence"] for row in rows[::12])
    with _server(flags.model) as (url, process), ThreadPoolExecutor(_CALLERS) as pool:

        def send(number: int) -> int:
            row = rows[number % len(rows)]
            if number % 10 == 0:
                return _post(f"{url}/v1/check", {"text": row["claim"], "sources": [f"Report {number}. {source}"]})
            return _post(
                f"{url}/v1/verify", {"rows": [{"claim": row["claim"], "evidence": f"{number} {row['evidence']}"}]}
            )

        for start in range(0, 10_000, 1000):
            assert set(pool.map(send, range(start, start + 1000))) == {200}
            print(f"After {start + 1000:,} requests: {process.memory_info().rss / 2**20:,.0f} MiB", flush=True)


def stall(flags: argparse.Namespace) -> None:
    """Show how long a short request waits beside each kind of long one."""
    rows = nkt_hf.load("starter", "train").to_list()
    claim, short = rows[0]["claim"], {"claim": rows[0]["claim"], "evidence": rows[0]["evidence"]}
    numbered = (f"Report {number}: {rows[number % len(rows)]['evidence']}" for number in range(20_000))
    source = " ".join(numbered)[:_LONG_CHARACTERS]
    cases: dict[str, tuple[str, dict[str, Any]]] = {
        "A text with no full stops": ("check", {"text": " ".join(re.findall(r"\w+", source)), "sources": claim}),
        "A long source": ("check", {"text": claim, "sources": source}),
        "Long evidence": ("verify", {"rows": [{"claim": claim, "evidence": source}]}),
    }
    with _server(flags.model) as (url, _), ThreadPoolExecutor(1) as pool:

        def wait() -> float:
            return _timed(_post, f"{url}/v1/verify", {"rows": [short]})[0]

        wait()
        print(f"A short request alone: {_percentiles([wait() for _ in range(20)])}.")
        for name, (route, body) in cases.items():
            long, waits = pool.submit(_timed, _post, f"{url}/v1/{route}", body), [wait()]
            while not long.done():
                waits.append(wait())
            seconds, status = long.result()
            print(f"{name}: {status} after {seconds:.1f} s.")
            print(f"  {len(waits)} short requests beside it: the slowest took {1000 * max(waits):.0f} ms.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=("rate", "memory", "stall"))
    parser.add_argument("--model")
    parser.add_argument("--rows", type=int, default=96)
    flags = parser.parse_args()
    {"rate": rate, "memory": memory, "stall": stall}[flags.part](flags)


if __name__ == "__main__":
    main()
