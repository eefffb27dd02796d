"""Time and memory of the readers, on a file of a usual size and on one of ten times that.

python -m benchmarks.files
"""

import argparse
import json
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import nkt_hf
from benchmarks.isolation import isolated, peak_gib
from nkt_hf.data.files.writing import write_records
from nkt_hf.documents.readers import READERS
from nkt_hf.documents.splitting import read_passages
from nkt_hf.markdown import markdown_table
from nkt_hf.progress import tracked

_TEXT = "The harbour of the town was dredged in the spring, and the new quay takes ships of up to nine thousand tons."


def _table(path: Path, size: int) -> None:
    write_records(({"claim": f"Claim {n}.", "evidence": f"{_TEXT} {n}", "label": "true"} for n in range(size)), path)


def _cell(path: Path, size: int) -> None:
    write_records([{"claim": "A claim.", "evidence": (_TEXT * size)[:size]}], path)


def _nested(path: Path, size: int) -> None:
    row = json.dumps({"claim": "A claim.", "evidence": _TEXT, "notes": json.loads("[" * size + "1" + "]" * size)})
    path.write_text(f"{row}\n" * 1000)


def _ports(path: Path, size: int) -> None:
    write_records(({"Port": f"Port {n}", "Ships": n, "Notes": _TEXT} for n in range(size)), path)


def _unclosed(path: Path, size: int) -> None:
    path.write_text("".join(f"<div>{_TEXT} {n}.\n" for n in range(size)))


def _document(path: Path, size: int) -> None:
    paragraphs = [f"{_TEXT} {n}. " * 4 for n in range(size)]
    if path.suffix == ".docx":
        from docx import Document

        document = Document()
        for text in paragraphs:
            document.add_paragraph(text)
        document.save(str(path))
    elif path.suffix == ".pptx":
        from pptx import Presentation

        deck = Presentation()
        for first in range(0, size, 10):
            deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text = "\n".join(
                paragraphs[first : first + 10]
            )
        deck.save(str(path))
    else:
        path.write_text("".join(f"<p>{text}</p>\n" if path.suffix == ".html" else f"{text}\n\n" for text in paragraphs))


_CASES: list[tuple[Callable[[Path, int], None], str, int, str]] = [
    *((_table, suffix, 5000, "rows") for suffix in (".csv", ".json", ".parquet", ".xlsx")),
    (_cell, ".csv", 100_000, "characters in a cell"),
    (_nested, ".jsonl", 5, "levels in each of 1,000 rows"),
    *((_document, suffix, 500, "paragraphs") for suffix in (".txt", ".md", ".html", ".docx", ".pptx")),
    *((_ports, suffix, 5000, "rows, as a document") for suffix in (".csv", ".xlsx")),
    (_unclosed, ".html", 5000, "unclosed tags"),
]


def _read(path: Path, is_document: bool) -> list[str]:
    read_pairs = nkt_hf.read_pairs
    import_module(f"nkt_hf.documents.readers.{READERS[path.suffix]}" if is_document else "nkt_hf.data.files.excel")
    before, start = peak_gib(), time.perf_counter()
    read_passages(path, path.name) if is_document else read_pairs(path)
    return [f"{time.perf_counter() - start:.2f}", f"{1024 * (peak_gib() - before):.0f}"]


def main() -> None:
    argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter).parse_args()
    lines = []
    with TemporaryDirectory() as folder:
        for write, suffix, size, unit in tracked(_CASES, "Reading", "kinds"):
            lines.append([suffix, f"{size:,} {unit}"])
            for times in (1, 10):
                write(path := Path(folder, f"file{suffix}"), times * size)
                lines[-1] += isolated(_read, path, write in (_document, _ports, _unclosed))
    print(markdown_table(["File", "Usual size", "Seconds", "MiB added", "Seconds at 10x", "MiB added at 10x"], lines))


if __name__ == "__main__":
    main()
