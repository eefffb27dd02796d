"""CPU time and memory of reading a PDF into passages, beside bare pypdfium2, which gives only the text.

python -m benchmarks.pdf report.pdf
"""

import argparse
import random
import sys
import time
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.isolation import isolated, peak_gib
from nkt_hf.documents.splitting import read_passages
from nkt_hf.markdown import markdown_table
from nkt_hf.progress import tracked

_TEXT = "the harbour of a town was dredged in spring and its new quay takes ships up to nine thousand tons"


def _write(path: Path, pages: int, has_tables: bool) -> Path:
    """Write pages of seeded prose. With `has_tables`, a ruled table takes the place of half of it."""
    from fpdf import FPDF

    draw, pdf, words = random.Random(0), FPDF(), _TEXT.split()
    pdf.set_font("helvetica", size=10)
    for _ in range(pages):
        pdf.add_page()
        for _ in range(24 if has_tables else 48):
            sentence = f"In {draw.randint(1900, 2000)} {' '.join(draw.choices(words, k=17))}."
            pdf.cell(h=5, text=sentence, new_x="LMARGIN", new_y="NEXT")
        for _ in range(20 if has_tables else 0):
            for cell in (draw.choice(words), *(str(draw.randrange(10**5)) for _ in range(4))):
                pdf.cell(36, 6, cell, border=1)
            pdf.ln()
    pdf.output(str(path))
    return path


def _bare(path: Path) -> float:
    import pypdfium2

    start = time.process_time()
    for page in pypdfium2.PdfDocument(path):
        page.get_textpage().get_text_range()
    return time.process_time() - start


def _passages(path: Path) -> tuple[float, float]:
    """Return the seconds and the MiB added."""
    sys.modules["rapidocr"] = None  # type: ignore[assignment]  # OCR is not timed.
    import_module("nkt_hf.documents.readers.pdf")
    before, start = peak_gib(), time.process_time()
    read_passages(path, path.name)
    return time.process_time() - start, 1024 * (peak_gib() - before)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, help="PDF files to read besides the synthetic ones")
    args = parser.parse_args()
    lines = []
    with TemporaryDirectory() as folder:
        files = [
            _write(Path(folder, f"{kind}, {pages} pages.pdf"), pages, kind == "Tables")
            for kind in ("Prose", "Tables")
            for pages in (50, 500)
        ]
        for path in tracked([*files, *args.files], "Reading", "files"):
            seconds, memory = isolated(_passages, path)
            lines.append([path.stem, f"{seconds:.2f}", f"{memory:.0f}", f"{seconds / isolated(_bare, path):.1f}"])
    print(markdown_table(["File", "CPU seconds", "MiB added", "Times bare pypdfium2's time"], lines))


if __name__ == "__main__":
    main()
