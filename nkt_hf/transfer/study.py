"""Run a study from Python."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from nkt_hf.transfer.design import make_study
from nkt_hf.transfer.grid import Grid
from nkt_hf.transfer.materials import Materials
from nkt_hf.transfer.report import TransferReport
from nkt_hf.transfer.summary import summarize


def run_study(
    settings: Mapping[str, Any], out: str | PathLike[str] = "runs/transfer", data_dir: str | None = None
) -> TransferReport:
    """Run the cells that the folder lacks and write the reports, as `nkt transfer` does.

    A cell that fails is logged, and its line of the report's `cells` has an `error`.

    Args:
        settings: Those of a recipe. Among the training settings, `neutralization` may also be a function that returns
            the rows with `alpha`, and `trainer` a subclass of `WeightedTrainer`.
        out: The folder of results and reports.
        data_dir: A folder of dataset files, by default `NKT_DATA_DIR`.

    Example:
        >>> def no_refutes(rows):
        ...     return rows.add_column("alpha", [-1.0 if label == 1 else 0.0 for label in rows["label"]])
        >>> mine = {"name": "mine", "data": "starter", "training": {"neutralization": no_refutes}}
        >>> report = nkt_hf.run_study({"sources": [mine], "targets": "starter", "training": {"max_steps": 1}})
        >>> report.cells.source.tolist()
        ['mine', 'SELF']
    """
    study = make_study(settings)
    report = summarize(study, Grid(Materials(study, data_dir), Path(out)).run())
    report.write(Path(out))
    return report
