"""Read the corpora of SciFact and FEVER. Each sentence is a passage, whose position holds its official id."""

import json
import re
from collections.abc import Callable
from pathlib import Path

from nkt_hf.data.catalog.conventions import page_lines, unescape
from nkt_hf.data.files import limits
from nkt_hf.data.files.records import Record
from nkt_hf.data.files.tables import read_records
from nkt_hf.documents.passages import Passage
from nkt_hf.errors import DataError
from nkt_hf.text import without_surrogates

# A document's id, its title, and its sentences by number.
Entry = tuple[object, str, dict[int, str]]
_POSITION = re.compile(r"(.+), sentence (\d+)")


def sentence_id(position: str | None) -> tuple[str, int]:
    """Return the document and the sentence's number that a position names.

    >>> sentence_id("Paris,_Texas, sentence 0")
    ('Paris,_Texas', 0)
    """
    if not (found := _POSITION.fullmatch(position or "")):
        raise DataError(
            f"A submission needs each sentence's id, and a passage has the position {position!r}. "
            "Search only SciFact's corpus.jsonl or FEVER's wiki pages."
        )
    return found[1], int(found[2])


def read_corpus(path: Path, name: str) -> list[Passage]:
    """Return the sentences of a corpus file, and none for any other file."""
    if not (entry_of := _layout(path)):
        return []
    limits.check_size(path, limits.MAX_UNPACKED)
    passages: list[Passage] = []
    for place, record in read_records(path, len):
        try:
            document, title, sentences = entry_of(record)
            passages += [
                Passage(_tidy(text), name, without_surrogates(f"{document}, sentence {number}"), _tidy(title))
                for number, text in sentences.items()
                if text.strip()
            ]
        except (KeyError, TypeError, AttributeError) as error:
            raise DataError(f"{place}: this record does not have the fields of the first one.") from error
        limits.check_count(len(passages), limits.MAX_IN_CORPUS)
    return passages


def _layout(path: Path) -> Callable[[Record], Entry] | None:
    """Recognize a corpus by its first line."""
    if path.suffix.lower() != ".jsonl" or not path.is_file():
        return None
    try:
        with path.open("rb") as file:
            first = json.loads(file.readline(limits.MAX_CELL))
    except (ValueError, RecursionError):
        return None
    match first:
        case {"doc_id": _, "title": str(), "abstract": list()}:
            return _abstract
        case {"id": str(), "text": str(), "lines": str(lines)} if re.match(r"\d+\t|$", lines):
            return _page
    return None


def _abstract(record: Record) -> Entry:
    if not isinstance(record["abstract"], list):
        raise TypeError("An abstract is a list of sentences.")
    return record["doc_id"], record["title"], dict(enumerate(record["abstract"]))


def _page(record: Record) -> Entry:
    sentences = {number: unescape(text) for number, text in page_lines(record["lines"]).items()}
    return record["id"], unescape(record["id"].replace("_", " ")), sentences


def _tidy(text: str) -> str:
    return " ".join(without_surrogates(text).split())
