"""Read the pages that claims cite out of FEVER's Wikipedia dump."""

import unicodedata
from collections.abc import Container, Iterable
from dataclasses import dataclass

from nkt_hf.data.catalog.conventions import page_lines, unescape
from nkt_hf.data.files.records import Record
from nkt_hf.progress import tracked


@dataclass(frozen=True)
class Passage:
    """A sentence or a whole page. `page` is empty where the file does not say which page it is from."""

    page: str
    text: str

    def __str__(self) -> str:
        """The title comes first, because a sentence often names its subject only as "he" or "it"."""
        return unescape(f"{self.page.replace('_', ' ')}: {self.text}" if self.page else self.text)


def page_key(title: str) -> str:
    """Claims spell accented titles decomposed (NFD), and the dump composed."""
    return unicodedata.normalize("NFC", title)


def pointers(claim: Record) -> list[tuple[str, int]]:
    """Return the distinct pages and line numbers of all of a claim's evidence sets. Line 0 is a line."""
    cited = (item[2:] for items in claim["evidence"] for item in items)
    return list(dict.fromkeys((page_key(page), line) for page, line in cited if page is not None))


def read_pages(dump: Iterable[Record], wanted: Container[str]) -> dict[str, dict[int, str]]:
    """Return the sentences of the wanted pages by line number, holding no other page in memory."""
    pages = {}
    for record in tracked(dump, "Reading Wikipedia", "pages"):
        if (key := page_key(record["id"])) in wanted:
            pages[key] = page_lines(record["lines"])
    return pages
