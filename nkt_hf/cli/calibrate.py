"""`nkt calibrate`."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from nkt_hf.cli import loading
from nkt_hf.cli import model_options as models
from nkt_hf.cli.data_options import DATA_HELP, add_table_options, load_data, table_options
from nkt_hf.data.corpora import build_cv_corpus
from nkt_hf.data.specs import distinct, naming_lines, source_name
from nkt_hf.data.splits import sample
from nkt_hf.disk import check_not_read_only, check_writable, saving_to
from nkt_hf.errors import OptionError
from nkt_hf.labels import LABELS
from nkt_hf.reports.tables import calibration_table, coverage_table


def main(argv: Sequence[str]) -> None:
    parser = argparse.ArgumentParser("nkt calibrate", description="Fit a verifier's temperature, and save it.")
    parser.add_argument("data", nargs="+", help=f"Labelled rows that were not trained on. {DATA_HELP}")
    parser.add_argument(
        "--offsets", action="store_true", help="Also fit an offset for each label. It changes verdicts."
    )
    parser.add_argument("--eval-data", nargs="+", default=[], help="Other rows to show the effect on.")
    parser.add_argument("--max-rows", type=int, help="Use a random sample of each.")
    parser.add_argument("--out", type=Path, help="A new folder for the model (default: the folder of --model).")
    models.add_model_options(parser)
    models.add_selection_options(parser)
    add_table_options(parser)
    flags = parser.parse_args(argv)
    if not (flags.out or (flags.model and Path(flags.model).is_dir())):
        raise OptionError("Only a model in a folder can be changed where it is. Name a folder for it with --out.")
    if flags.out and any(flags.out.glob("*")):
        raise OptionError(f"{flags.out} is not empty. Choose another --out.")

    folder = flags.out or Path(flags.model)
    check_writable(folder)

    from nkt_hf.models.checkpoint import record_for_task
    from nkt_hf.models.record import RECORD_NAME
    from nkt_hf.models.record_lookup import record_of

    check_not_read_only(folder / RECORD_NAME)
    specs = [*flags.data, *flags.eval_data]
    loaded = [sample(load_data(flags, spec, "validation"), flags.max_rows) for spec in specs]
    parts = dict(zip(distinct([source_name(spec) for spec in flags.data]), loaded, strict=False))
    fitted, others = build_cv_corpus(parts) if len(parts) > 1 else loaded[0], loaded[len(parts) :]
    verifier = loading.load_verifier(flags)
    model, tokenizer = verifier.model, verifier.tokenizer
    own_limit = record_for_task(model, tokenizer, verifier.task, record_of(model, tokenizer)).max_length
    with naming_lines(specs, table_options(flags)):
        answers = {spec: verifier.assess(rows) for spec, rows in zip(flags.eval_data, others, strict=True)}
        temperature = verifier.calibrate(fitted, flags.offsets)
    offsets = verifier.record.offsets
    verifier.record = replace(verifier.record, max_length=own_limit)  # --max-length holds for this run only.
    before = {spec: found.scores() for spec, found in answers.items()}
    after = {spec: replace(found, temperature=temperature, offsets=offsets).scores() for spec, found in answers.items()}
    if not loading.is_main(flags):
        return
    with saving_to(folder):
        if flags.out:
            verifier.save_pretrained(folder)
        else:
            verifier.record.save(folder)
    if flags.json:
        print(json.dumps({"temperature": temperature, "offsets": offsets, "before": before, "after": after}, indent=2))
        return
    if after:
        print(calibration_table(before, after), coverage_table(after), sep="\n\n")
    for system, values in offsets.items():
        listed = ", ".join(f"{label} {value:+.2f}" for label, value in zip(LABELS, values, strict=False))
        print(f"The {system} offsets are {listed}.")
    print(f"The temperature is {temperature:.2f}. Saved to {folder}.")
