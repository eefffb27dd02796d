"""The whole loop, by the installed `nkt`: verify real rows, correct them from their gold labels, train and compare.

python benchmarks/corrections.py covidfact:train covidfact:test --out runs/loop
"""

import argparse
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from nkt_hf.data.specs import load_spec
from nkt_hf.data.splits import sample
from nkt_hf.models import defaults


def _nkt(*argv: object) -> None:
    subprocess.run([sys.executable, "-m", "nkt_hf", *map(str, argv)], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("reviewed", help="The data to verify and correct.")
    parser.add_argument("others", help="The data to compare the two models on.")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--model", default=defaults.VERIFIER)
    parser.add_argument("--rows", type=int, default=200, help="How many to correct, and how many to compare on.")
    flags, training = parser.parse_known_args()
    flags.out.mkdir(parents=True, exist_ok=True)
    claims, reviewed, model = (flags.out / name for name in ("claims.csv", "reviewed.xlsx", "model"))

    rows = sample(load_spec(flags.reviewed), flags.rows)
    gold = dict(zip(rows["id"], rows.features["label"].int2str(rows[:]["label"]), strict=True))
    rows.select_columns(["id", "claim", "evidence", "group", "num_labels"]).to_pandas().to_csv(claims, index=False)
    _nkt("verify", claims, "--model", flags.model, "--doubtful-first", "--out", reviewed)

    sheet = pd.read_excel(reviewed, dtype=str)
    labels = sheet["id"].map(gold)
    is_wrong = (labels != sheet["verdict"]).to_numpy()
    sheet.assign(correction=np.where(is_wrong, labels, "ok")).to_excel(reviewed, index=False)
    in_first_quarter = is_wrong[: len(sheet) // 4].sum()
    print(f"{is_wrong.sum()} of {len(sheet)} verdicts were wrong, {in_first_quarter} in the first quarter.", flush=True)

    _nkt("train", reviewed, "--model", flags.model, "--out", model, *training)
    _nkt("evaluate", flags.others, "--max-rows", flags.rows, "--model", flags.model, "--model", model)


if __name__ == "__main__":
    main()
