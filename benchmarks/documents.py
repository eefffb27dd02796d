"""Model-written claims about public documents, checked from end to end.

    python -m benchmarks.documents DATA/documents --half held_out

The claims are in `document_claims/`. Two of the documents are pages of the manual, as they were in the first release.
"""

import argparse
import csv
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import nkt_hf
from nkt_hf.markdown import markdown_table

_FOLDER = Path(__file__).parent
_RELEASE = "58551c2"


def claims_of(half: str) -> list[dict[str, str]]:
    with (_FOLDER / "document_claims" / f"{half}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def gather(names: set[str], source: Path, folder: Path) -> None:
    for name in names:
        if name.endswith(".md"):
            page = subprocess.check_output(["git", "show", f"{_RELEASE}:docs/{name}"], cwd=_FOLDER)
            (folder / name).write_bytes(page)
        else:
            shutil.copy(source / name, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path, help="The folder of the documents.")
    parser.add_argument("--half", choices=("tuning", "first_held_out", "held_out"), default="tuning")
    parser.add_argument("--errors", action="store_true", help="Print each wrong verdict with its passages.")
    flags = parser.parse_args()

    rows = claims_of(flags.half)
    with TemporaryDirectory() as folder:
        gather({row["document"] for row in rows}, flags.source, Path(folder))
        verdicts = nkt_hf.Verifier.from_pretrained().check([row["claim"] for row in rows], folder)

    right = defaultdict(list)
    for row, verdict in zip(rows, verdicts, strict=True):
        for group in ("all", row["label"], row["kind"]):
            right[group].append(verdict.label == row["label"])
        if flags.errors and verdict.label != row["label"]:
            print(f"{row['claim']} Should be {row['label']}, and is {verdict.label}.")
            print(*(f"    {one.label}: {one.text}" for one in verdict.passages), sep="\n")
    print(markdown_table([flags.half, "Right"], ([name, f"{sum(own)} of {len(own)}"] for name, own in right.items())))
    others = [verdict.label for row, verdict in zip(rows, verdicts, strict=True) if row["label"] != "supports"]
    print(f"\nSupported: {others.count('supports')} of {len(others)} false or unsupported claims.")


if __name__ == "__main__":
    main()
