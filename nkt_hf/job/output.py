"""What a job leaves behind: the checkpoint's folder, its card, its results, and the same on the Hub."""

import json
import logging
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from nkt_hf.data.hub import Destination
from nkt_hf.disk import write_text
from nkt_hf.errors import OptionError
from nkt_hf.labels import EVIDENCE_LEARNING
from nkt_hf.models.card import model_card
from nkt_hf.models.record import RECORD_NAME, ModelRecord
from nkt_hf.reports.tables import comparison_table, gain_lines

logger = logging.getLogger(__name__)

RESULTS_NAME = "nkt_results.json"
_MODEL_FILES = [
    "config.json",
    "generation_config.json",
    "model*.safetensors*",
    "adapter_config.json",
    "adapter_model.safetensors",
]
_PUBLISHED = [*_MODEL_FILES, "tokenizer*.json", RECORD_NAME, RESULTS_NAME, "README.md"]


@dataclass(frozen=True)
class Results:
    """What a job did. For each evaluated dataset: its scores `before` and `after`, and the `gain` with its interval."""

    checkpoint: str
    settings: dict[str, Any]
    before: dict[str, dict[str, Any]]
    after: dict[str, dict[str, Any]]
    gain: dict[str, dict[str, float]]


def check_folder(folder: Path, is_adapter: bool) -> None:
    if (folder / "README.md").exists() and not (folder / RECORD_NAME).exists():
        raise OptionError(f"{folder} has a README.md, which the model card would replace. Choose another --output_dir.")
    # A folder with both a model and an adapter would load as the one that was not just trained.
    if (folder / ("config.json" if is_adapter else "adapter_config.json")).exists():
        raise OptionError(
            f"{folder} holds {'a full model' if is_adapter else 'an adapter'}. Choose another --output_dir."
        )


def write_report(
    results: Results, name: str, base: str, is_adapter: bool, record: ModelRecord, caveats: list[str]
) -> None:
    """Write the card and then the results, whose presence says that the job ran to its end."""
    folder, found = Path(results.checkpoint), results
    scores = f"{comparison_table(found.before, found.after)}\n\n{gain_lines(found.gain)}" if found.after else ""
    write_text(folder / "README.md", model_card(name, base, is_adapter, record, found.settings, scores, caveats))
    write_text(folder / RESULTS_NAME, json.dumps(asdict(results) | {"checkpoint": name}, indent=2) + "\n")


def print_results(results: Results, as_json: bool) -> None:
    if as_json:
        print(json.dumps(asdict(results), indent=2))
        return
    if results.after:
        print(comparison_table(results.before, results.after), gain_lines(results.gain), sep="\n")
    if results.settings["task"] == EVIDENCE_LEARNING:
        use = "Rank passages with: nkt rank CLAIMS.csv --documents FOLDER"
    else:
        use = "Check claims with: nkt verify CLAIMS.csv"
    print(f"Saved to {results.checkpoint}. {use} --model {results.checkpoint}")


def push(folder: Path, destination: Destination) -> None:
    """Upload the model, its tokenizer, record and card, and nothing else that the folder holds."""
    destination.push(folder, "Train with nkt_hf", _PUBLISHED, replaces=_MODEL_FILES)
    logger.info("Pushed to %s.", destination.repo_id)
