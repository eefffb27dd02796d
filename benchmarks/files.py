"""Time and memory of the readers, on a file of a usual size and on one of ten times that.

python -m benchmarks.files
"""

import argparse
import json
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from tqdm import tqdm

import nkt_hf
from benchmarks.isolation import isolated, peak_gib
from nkt_hf.data.files.writing import write_records
from nkt_hf.documents.passages import read_passages
from nkt_hf.markdown import markdown_table

_TEXT = "The harbour of the town was dredged in the spring, and the new quay takes ships of up to nine thousand tons."


def _table(path: Path, size: int) -> None:
    write_records(({"claim": f"Claim {n}.", "evidence": f"{_TEXT} {n}", "label": "true"} for n in range(size)), path)


def _cell(path: Path, size: int) -> None:
    write_records([{"claim": "A claim.", "evidence": (_TEXT * size)[:size]}], path)


def _nested(path: Path, size: int) -> None:
    row = json.dumps({"claim": "A claim.", "evidence": _TEXT, "notes": json.loads("[" * size + "1" + "]" * size)})
    path.write_text(f"{row}\n" * 1000)


def _document(path: Path, size: int) -> None:
    paragraphs = [f"{_TEXT} {n}. " * 4 for n in range(size)]
    if path.suffix == ".docx":
        from docx import Document

        document = Document()
        for text in paragraphs:
            document.add_paragraph(text)
        document.save(str(path))
    elif path.suffix == ".pdf":
        from fpdf import FPDF

        pdf = FPDF()
        pdf.add_page()
        pdf.set_font("helvetica", size=9)
        for line in (line for text in paragraphs for line in text.split(". ") if line):
            pdf.cell(h=4, text=line, new_x="LMARGIN", new_y="NEXT")
        pdf.output(str(path))
    else:
        path.write_text("".join(f"<p>{text}</p>\n" if path.suffix == ".html" else f"{text}\n\n" for text in paragraphs))


_CASES: list[tuple[Callable[[Path, int], None], str, int, str]] = [
    *((_table, suffix, 5000, "rows") for suffix in (".csv", ".json", ".parquet", ".xlsx")),
    (_cell, ".csv", 100_000, "characters in a cell"),
    (_nested, ".jsonl", 5, "levels in each of 1,000 rows"),
    *((_document, suffix, 500, "paragraphs") for suffix in (".txt", ".md", ".html", ".pdf", ".docx")),
]


def _read(path: Path, is_document: bool) -> list[str]:
    read_pairs, before, start = nkt_hf.read_pairs, peak_gib(), time.perf_counter()
    read_passages(path, path.name) if is_document else read_pairs(path)
    return [f"{time.perf_counter() - start:.2f}", f"{1024 * (peak_gib() - before):.0f}"]


def main() -> None:
    argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter).parse_args()
    lines = []
    with TemporaryDirectory() as folder:
        for write, suffix, size, unit in tqdm(_CASES, "Files"):
            lines.append([suffix, f"{size:,} {unit}"])
            for times in (1, 10):
                write(path := Path(folder, f"file{suffix}"), times * size)
                lines[-1] += isolated(_read, path, write is _document)
    print(markdown_table(["File", "Usual size", "Seconds", "MiB added", "Seconds at 10x", "MiB added at 10x"], lines))


if __name__ == "__main__":
    main()
