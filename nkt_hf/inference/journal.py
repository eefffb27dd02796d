"""Keep the verdicts of a long run on disk as they are found, so that the run can go on after it is cut off."""

import json
import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from nkt_hf.inference.verdicts import Verdict

logger = logging.getLogger(__name__)

# A row's verdict, or why it has none.
Answer = Verdict | str


class Journal:
    """A file whose first line names the work, and whose other lines each hold the answers for some rows.

    Args:
        path: The file. It need not exist.
        key: A hash of all that the answers depend on. A file with another key is started anew.

    Attributes:
        rows: How many rows have their answer.
        failures: How many of those could not be scored.
    """

    def __init__(self, path: Path, key: str) -> None:
        self.path = path
        self.rows = self.failures = 0
        title = f"{key}\n".encode()
        with path.open("a+b") as file:
            file.seek(0)
            first_line = file.readline()
            if first_line != title:
                if first_line:
                    logger.warning(
                        "A run was cut off here, but its rows or settings were others. This one starts anew."
                    )
                file.truncate(0)
                file.write(title)
                return
            whole = len(title)
            with suppress(ValueError):  # The last line may be cut short.
                for line in file:
                    if line.endswith(b"\n"):
                        self._count(_parsed(line))
                        whole += len(line)
            file.truncate(whole)

    def add(self, answers: list[Answer]) -> None:
        plain = [answer if isinstance(answer, str) else answer.to_dict() for answer in answers]
        with self.path.open("a") as file:
            file.write(json.dumps(plain) + "\n")
        self._count(answers)

    def __iter__(self) -> Iterator[Answer]:
        with self.path.open("rb") as file:
            next(file)
            for line in file:
                yield from _parsed(line)

    def _count(self, answers: list[Answer]) -> None:
        self.rows += len(answers)
        self.failures += sum(isinstance(answer, str) for answer in answers)


def _parsed(line: bytes) -> list[Answer]:
    return [answer if isinstance(answer, str) else Verdict.from_dict(answer) for answer in json.loads(line)]
