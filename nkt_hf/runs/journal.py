"""Save a run's answers as they are found, so that an interrupted run can resume."""

import json
import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

logger = logging.getLogger(__name__)


class Journal:
    """A hidden file beside the output. Its first line is a key, and each other line a JSON list of answers.

    Args:
        output: The file that the run will write.
        key: A hash of all that the answers depend on. A journal with another key is discarded.

    Attributes:
        rows: How many answers it holds.
    """

    def __init__(self, output: Path, key: str) -> None:
        self.path = output.with_name(f".{output.name}.nkt_progress")
        self.rows = 0
        self._first_line = f"{key}\n".encode()
        if not self.path.exists() or not self.path.stat().st_size:
            return
        with self.path.open("r+b") as file:
            if file.readline() != self._first_line:
                logger.warning("An interrupted run had other rows or settings, so this one starts from the first row.")
                file.truncate(0)
                return
            valid_bytes = len(self._first_line)
            with suppress(ValueError):  # A kill may have cut the last line short.
                for line in file:
                    if line.endswith(b"\n"):
                        self.rows += len(json.loads(line))
                        valid_bytes += len(line)
            file.truncate(valid_bytes)

    def add(self, answers: list[Any]) -> None:
        with self.path.open("ab") as file:
            file.write((b"" if file.tell() else self._first_line) + json.dumps(answers).encode() + b"\n")
        self.rows += len(answers)

    def __iter__(self) -> Iterator[Any]:
        if not self.rows:
            return
        with self.path.open("rb") as file:
            next(file)
            for line in file:
                yield from json.loads(line)
