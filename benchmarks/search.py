"""Time and memory of an index, at a size and at ten times that.

python -m benchmarks.search vitaminc:test fever_sent/partial mnli/partial --passages 100000
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import nkt_hf
from benchmarks.isolation import isolated, peak_gib
from nkt_hf.data.specs import load_spec
from nkt_hf.inference.ranker import DEPTH, shortlists
from nkt_hf.markdown import markdown_table
from nkt_hf.models import defaults
from nkt_hf.retrieval.index import as_encoder

_CLAIMS = 200
_LONGEST = 150  # Characters, or about a sentence. Only the time to index depends on it.


def _build(texts: list[str], folder: Path, precision: str | None) -> list[str]:
    start = time.perf_counter()
    nkt_hf.PassageIndex.from_texts(texts, as_encoder(defaults.ENCODER, None, precision)).save(folder)
    return [f"{len(texts):,}", f"{time.perf_counter() - start:.0f}", f"{peak_gib():.2f}"]


def _search(claims: list[str], folder: Path, precision: str | None) -> list[str]:
    index = nkt_hf.PassageIndex.load(folder, precision=precision)
    ranker = nkt_hf.EvidenceRanker.from_pretrained(precision=precision)
    ranker.rank_many(claims[:10], index)
    times = []
    for work in (lambda: shortlists(index, claims, DEPTH), lambda: ranker.rank_many(claims, index)):
        start = time.perf_counter()
        work()
        times.append(f"{1000 * (time.perf_counter() - start) / len(claims):.1f}")
    return [*times, f"{peak_gib():.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", nargs="+", help="Rows whose evidence gives the passages.")
    parser.add_argument("--passages", type=int, default=100_000)
    parser.add_argument("--precision")
    flags = parser.parse_args()

    parts, rng = [load_spec(spec)[:] for spec in flags.data], np.random.default_rng(0)
    pieces = (text[at : at + _LONGEST] for part in parts for text in part["evidence"] for at in (0, _LONGEST))
    texts = list(filter(str.strip, dict.fromkeys(pieces)))
    if len(texts) < flags.passages:
        parser.error(f"the data has only {len(texts):,} distinct passages")
    texts = [texts[at] for at in rng.permutation(len(texts))]
    claims, lines = rng.choice(parts[0]["claim"], _CLAIMS).tolist(), []
    for size in (flags.passages // 10, flags.passages):
        with TemporaryDirectory() as folder:
            built = isolated(_build, texts[:size], Path(folder), flags.precision)
            lines.append(built + isolated(_search, claims, Path(folder), flags.precision))
    header = ["Passages", "Seconds to index", "Peak GiB", "ms a claim, first stage", "with the ranker", "Peak GiB"]
    print(markdown_table(header, lines))


if __name__ == "__main__":
    main()
