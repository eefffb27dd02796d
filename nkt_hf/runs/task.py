"""What differs between a table of claims and a table of texts: how to score an item, and how to report it."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from nkt_hf.data.files.records import Record

if TYPE_CHECKING:
    from nkt_hf.checking.texts import TextChecker
    from nkt_hf.checking.verifier import Verifier
    from nkt_hf.retrieval.index import PassageIndex

# Items with their answers. An item has a `place` and `kept_columns`. An answer is a verdict or an error message.
Answered = Iterable[tuple[Any, Any]]


@dataclass(frozen=True)
class Models:
    """A loaded verifier and its name, the index to search if any, and the options of `Verifier.check`.

    `key` hashes them all for the journal. It is a function because it reads the weights.
    """

    verifier: "Verifier"
    name: str
    index: "PassageIndex | None"
    options: Mapping[str, Any]
    key: Callable[[], str]

    @property
    def checker(self) -> "TextChecker":
        return self.verifier.text_checker(self.index, **self.options)


class Task(Protocol):
    """`claims_per_item` is a rough number that sizes the chunks. `columns` are always the user's own."""

    unit: str
    claims_per_item: int
    result_type: Any

    def inputs(self, item: Any) -> Any:
        """Return all that an item's answer depends on besides the models, as plain data."""

    def answers(self, models: Models, items: list[Any]) -> list[Any]: ...

    def json_record(self, item: Any, answer: Any, columns: Collection[str]) -> Record: ...

    def sheet(self, answered: Answered, columns: Collection[str], doubtful_first: bool) -> Iterable[Record]: ...

    def sheet_texts(self, item: Any) -> list[str]:
        """Return the claim or the sentence of each row that an item will take in a sheet."""

    def page(self, answered: Answered, models: Models, folder: Path) -> str: ...
