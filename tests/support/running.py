"""Run `nkt serve` or `nkt demo` as a user does, on a free port of loopback."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from types import SimpleNamespace


@contextmanager
def running(folder, *argv, env=None):
    """Give the server's `url`, its `process` and its `log` file."""
    log = folder / "server.log"
    command = [sys.executable, "-m", "nkt_hf", *map(str, argv), "--port", "0"]
    with log.open("w") as file:
        process = subprocess.Popen(command, stdout=file, stderr=file, cwd=folder, env={**os.environ, **(env or {})})
    try:
        deadline = time.monotonic() + 300
        while not (found := re.search(r"Listening on (http://[\d.:]+\d)", log.read_text())):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield SimpleNamespace(url=found[1], process=process, log=log)
    finally:
        process.send_signal(signal.SIGKILL)
        process.wait()
