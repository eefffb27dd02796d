"""Time and memory of the data stages, at a size and at ten times that.

python -m benchmarks.scale neutralize fever_sent  # beside scikit-learn's CountVectorizer
python -m benchmarks.scale audit fever_sent       # on a tenth of the rows, and on all
python -m benchmarks.scale el cv                  # the evidence learning corpus, up to the paper's size
python -m benchmarks.scale fever                  # the join, on a made-up dump of the real one's size
"""

import argparse
import json
import os
import time
import zipfile
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from datasets import Dataset
from sklearn.feature_extraction.text import CountVectorizer
from tqdm import trange

import nkt_hf
from benchmarks.isolation import isolated, peak_gib
from nkt_hf.data.corpora import two_way
from nkt_hf.data.specs import load_spec
from nkt_hf.markdown import markdown_table

_EL_POSITIVES = 380_648
_PAGES, _FILES, _CITED, _CLAIMS = 5_416_537, 109, 12_500, 145_449


def _measure(stage: Callable[[Path], Callable[[], int]], folder: Path) -> list[str]:
    work = stage(folder)
    before, start = peak_gib(), time.perf_counter()
    rows = work()
    return [f"{rows:,}", f"{time.perf_counter() - start:.2f}", f"{peak_gib() - before:.2f}", f"{peak_gib():.2f}"]


def _count_vectorizer(folder: Path) -> Callable[[], int]:
    claims = Dataset.load_from_disk(folder)[:]["claim"]
    return lambda: CountVectorizer(ngram_range=(2, 2)).fit_transform(claims).shape[0]


def _neutralize(folder: Path) -> Callable[[], int]:
    rows, neutralize = Dataset.load_from_disk(folder), nkt_hf.neutralize
    return lambda: len(neutralize(rows))


def _audit(folder: Path) -> Callable[[], int]:
    rows, audit = Dataset.load_from_disk(folder), nkt_hf.audit
    return lambda: int(audit(rows).findings["rows"])


def _el(folder: Path) -> Callable[[], int]:
    rows = Dataset.load_from_disk(folder)
    return lambda: len(nkt_hf.neutralize(nkt_hf.build_el_corpus({"rows": rows}), column="evidence"))


def _fever(folder: Path) -> Callable[[], int]:
    return lambda: len(nkt_hf.load("fever_sent", "train", folder))


def _resized(rows: Dataset, size: int, folder: Path) -> Path:
    """Save `size` rows. Each repeat of a row gets a word of its own, so that no text is counted just once for all."""
    picks = np.resize(np.random.default_rng(0).permutation(len(rows)), size)

    def mark(batch: dict[str, list[str]], numbers: list[int]) -> dict[str, list[str]]:
        marks = [f" copy{number // len(rows)}" if number >= len(rows) else "" for number in numbers]
        return {name: [a + b for a, b in zip(batch[name], marks, strict=True)] for name in ("id", "claim", "evidence")}

    rows.select(picks, keep_in_memory=True).map(
        mark, batched=True, with_indices=True, keep_in_memory=True
    ).save_to_disk(folder)
    return folder


def _write_fever(folder: Path, share: float) -> Path:
    """Write a dump and claims in FEVER's formats, with its numbers of pages, cited pages and claims times `share`."""
    rng = np.random.default_rng(0)
    words = np.array([f"word{number}" for number in range(50_000)])

    def sentence(size: int) -> str:
        return " ".join(words[(rng.zipf(1.2, size) - 1) % len(words)])

    def page(name: str, size: int) -> str:
        lines = [sentence(24) for _ in range(size)]
        record = {
            "id": name,
            "text": " ".join(lines),
            "lines": "\n".join(f"{n}\t{s}\tA\tB" for n, s in enumerate(lines)),
        }
        return json.dumps(record) + "\n"

    cited, fillers = int(_CITED * share), [page("?", 4) for _ in range(1000)]
    (folder / "fever").mkdir(parents=True)
    with zipfile.ZipFile(folder / "fever/wiki-pages.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for file in trange(_FILES, desc="Writing a dump"):
            others = (
                fillers[n % 1000].replace("?", f"Other_{file}_{n}", 1) for n in range(int(_PAGES * share / _FILES))
            )
            own = (page(f"Page_{n}", 14) for n in range(file, cited, _FILES))
            archive.writestr(f"wiki-pages/wiki-{file + 1:03}.jsonl", "".join([*others, *own]))
    with (folder / "fever/train.jsonl").open("w") as claims:
        for number in range(int(_CLAIMS * share)):
            label, pointer = (
                ("SUPPORTS", [f"Page_{number % cited}", number % 14])
                if number % 4
                else ("NOT ENOUGH INFO", [None, None])
            )
            print(
                json.dumps({"id": number, "label": label, "claim": sentence(9), "evidence": [[[0, 0, *pointer]]]}),
                file=claims,
            )
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stage", choices=("neutralize", "audit", "el", "fever"))
    parser.add_argument("data", nargs="?", default="starter", help="The rows for neutralize, audit or el.")
    flags = parser.parse_args()

    with TemporaryDirectory() as scratch:
        small, large = Path(scratch, "small"), Path(scratch, "large")
        if flags.stage == "fever":
            runs = [(_fever, _write_fever(small, 0.1)), (_fever, _write_fever(large, 1))]
        elif flags.stage == "audit":
            rows = load_spec(flags.data)
            runs = [(_audit, _resized(rows, len(rows) // 10, small)), (_audit, _resized(rows, len(rows), large))]
        elif flags.stage == "el":
            rows = two_way(load_spec(flags.data))
            runs = [(_el, _resized(rows, _EL_POSITIVES // 10, small)), (_el, _resized(rows, _EL_POSITIVES, large))]
        else:
            rows = load_spec(flags.data)
            runs = [(_count_vectorizer, _resized(rows, len(rows), small)), (_neutralize, small)]
            runs.append((_neutralize, _resized(rows, 10 * len(rows), large)))
        os.environ["HF_DATASETS_CACHE"] = scratch
        results = [[stage.__name__.strip("_"), *isolated(_measure, stage, folder)] for stage, folder in runs]
    print(markdown_table(["Stage", "Rows", "Seconds", "GiB added", "Peak GiB"], results))


if __name__ == "__main__":
    main()
