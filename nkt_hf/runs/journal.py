"""Keep the verdicts of a long run on disk as they are found, so that the run can go on after it is cut off."""

import json
import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, TypeVar

from nkt_hf.checking.results import TextVerdict
from nkt_hf.inference.verdicts import Verdict

logger = logging.getLogger(__name__)

# A row's verdict, or why it has none.
Answer = Verdict | str


Result = TypeVar("Result", Verdict, TextVerdict)


class Journal(Generic[Result]):
    """A file whose first line names the work, and whose other lines each hold the answers for some rows.

    Args:
        path: The file. It need not exist.
        key: A hash of all that the answers depend on. A file with another key is started anew.
        parse: Reads a verdict from what its `to_dict` gave.

    Attributes:
        rows: How many rows have their answer.
        failures: How many of those could not be scored.
    """

    def __init__(self, path: Path, key: str, parse: Callable[[Mapping[str, Any]], Result]) -> None:
        self.path = path
        self._parse: Callable[[Mapping[str, Any]], Result] = parse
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
                        self._count(self._parsed(line))
                        whole += len(line)
            file.truncate(whole)

    @classmethod
    def beside(cls, output: Path, key: str, parse: Callable[[Mapping[str, Any]], Result]) -> "Journal[Result]":
        """Open the hidden journal of the run that writes `output`."""
        return cls(output.with_name(f".{output.name}.nkt_progress"), key, parse)

    def add(self, answers: list[Result | str]) -> None:
        plain = [answer if isinstance(answer, str) else answer.to_dict() for answer in answers]
        with self.path.open("a") as file:
            file.write(json.dumps(plain) + "\n")
        self._count(answers)

    def __iter__(self) -> Iterator[Result | str]:
        with self.path.open("rb") as file:
            next(file)
            for line in file:
                yield from self._parsed(line)

    def _count(self, answers: list[Result | str]) -> None:
        self.rows += len(answers)
        self.failures += sum(isinstance(answer, str) for answer in answers)

    def _parsed(self, line: bytes) -> list[Result | str]:
        return [answer if isinstance(answer, str) else self._parse(answer) for answer in json.loads(line)]
